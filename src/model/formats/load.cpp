#include <fmt/format.h>

#include "elsewise/error.h"
#include "elsewise/model.h"
#include "model/formats/boosters/import.h"
#include "model/formats/file/field.h"
#include "model/formats/file/model_file.h"
#include "model/formats/onnx/import.h"
#include "table/cell.h"
#include "table/file.h"

namespace elsewise {

namespace {

std::shared_ptr<Model> import_bytes(const std::string& bytes, const std::filesystem::path& folder, Digest& digest) {
  const std::string_view text = trim(without_byte_order_mark(bytes));
  if (!foreign_kind(bytes).empty()) {
    throw InputError(
        fmt::format("this is {}, not a model that can be read safely; export it to ONNX, or load it yourself and "
                    "pass it to the Python package",
                    foreign_kind(bytes)));
  }
  if (bytes.starts_with("{L")) return import_xgboost_binary(bytes);
  if (bytes.starts_with("CBM1"))
    throw InputError(R"(this is CatBoost's binary form; save it with save_model(path, format="json", pool=...))");
  if (text.starts_with('{')) {
    if (is_model_file(text)) return read_model_file(text);
    const auto has = [&](std::string_view name) { return model_file::has_top_field(text, name); };
    return has("features_info") || has("ctr_data") || has("oblivious_trees") ? import_catboost(text)
                                                                             : import_xgboost(text);
  }
  if (text.starts_with("tree")) return import_lightgbm(text);
  return import_onnx(bytes, folder, digest);
}

}  // namespace

std::shared_ptr<const Model> load_model(const std::filesystem::path& path, std::vector<std::string> classes) {
  const std::string bytes = read_bytes(path, limits::kModelBytes);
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
