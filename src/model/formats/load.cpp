#include "elsewise/error.h"
#include "elsewise/model.h"
#include "model/formats/boosters/import.h"
#include "model/formats/file/field.h"
#include "model/formats/file/model_file.h"
#include "model/formats/onnx/import.h"
#include "table/cell.h"
#include "table/file.h"
#include "table/json_guard.h"

namespace elsewise {

namespace {

std::shared_ptr<Model> import_bytes(const std::string& bytes, const std::filesystem::path& folder, Digest& digest) {
  const std::string_view text = trim(without_byte_order_mark(bytes));
  if (bytes.starts_with("{L")) return import_xgboost_binary(bytes);
  if (text.starts_with('{')) {
    if (is_model_file(text)) return read_model_file(text);
    const auto has = [&](std::string_view name) { return model_file::has_top_field(text, name); };
    if (has("features_info") || has("ctr_data") || has("oblivious_trees")) return import_catboost(text);
    if (text.find(R"("learner")") != std::string_view::npos) return import_xgboost(text);
    guard_json(text);
    throw InputError("this is JSON, but neither a model file nor what the save_model of XGBoost or CatBoost writes");
  }
  if (text.starts_with("tree")) return import_lightgbm(text);
  return import_onnx(bytes, folder, digest);
}

}  // namespace

std::shared_ptr<const Model> load_model(const std::filesystem::path& path, std::vector<std::string> classes) {
  const std::string bytes = read_bytes(path, limits::kModelBytes);
  refuse_other_formats(path, bytes, Content::model);
  return at_place(path.string(), [&] {
    Digest digest;
    auto model = import_bytes(bytes, path.parent_path(), digest.add(bytes));
    model->set_sha256(digest.hex());
    if (!classes.empty()) model->rename_classes(std::move(classes));
    return model;
  });
}

std::vector<std::string> input_names(const Model& model) {
  std::vector<std::string> names;
  if (model.signature().is_matrix) return names;
  for (const ModelInput& input : model.signature().inputs) names.push_back(input.name);
  return names;
}

}  // namespace elsewise
