#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "elsewise/options.h"

namespace elsewise {

class Model;

/// Reads a model file, ONNX, XGBoost's JSON or UBJSON, LightGBM's text, or CatBoost's JSON. `classes`, if given,
/// replace the file's. Throws InputError.
std::shared_ptr<const Model> load_model(const std::filesystem::path& path, std::vector<std::string> classes = {});

/// Writes a model file, which appears whole or not at all. Throws InputError for a callback, and std::system_error if
/// the path cannot be written.
void save_model(const Model& model, const std::filesystem::path& path);

/// The columns that a model names; none if it takes one matrix.
std::vector<std::string> input_names(const Model& model);

/// What a model's output is, if it shows that.
std::optional<ModelOutput> stated_output(const Model& model);

/// Of two classes, the one at `place` is predicted where its probability is at least this, and the other elsewhere.
struct CutOff {
  std::size_t place = 1;
  double probability = 0.5;
};

/// A model that can only be asked for its outputs. `search`, `observed` and `fimap` serve it; nothing can be proved of
/// it.
struct Callback {
  struct Column {
    std::string name;
    bool is_text = false;  ///< Its levels are those in the data.
    bool takes_missing = false;
  };
  /// One column of a batch, in the list that fits its type. A missing cell is NaN, or an empty text with no data.
  struct Values {
    std::vector<double> numbers;
    std::vector<std::string_view> texts;
  };

  std::vector<Column> columns;
  std::vector<std::string> classes{"0", "1"};  ///< Not used for a value.
  ModelOutput output = ModelOutput::probability;
  /// Fills `outputs` row by row: one for each class, or a single one for a value or for the second of two classes. It
  /// is called by one thread at a time. An exception from it ends the run.
  std::function<void(std::span<const Values> columns, std::span<double> outputs)> score;
  /// Optional: fills in the place of each row's predicted class. That is the verdict, unless Options::threshold is
  /// given. Without it, the most probable class is.
  std::function<void(std::span<const Values> columns, std::span<std::size_t> classes)> predict{};
  /// Optional: the default threshold, if `predict` does not choose the most probable class.
  std::optional<CutOff> cut_off{};
};

/// Throws InputError if a field is missing.
std::shared_ptr<const Model> make_model(Callback callback);

/// A model that must accept an answer too, beside an Explainer's first.
struct OtherModel {
  enum class Role {
    also,       ///< It is part of today's decision: a row that it rejects is rejected.
    robust_to,  ///< It may decide later: it binds answers, but not the row as it is.
  };

  std::string name;  ///< For notes and messages.
  std::shared_ptr<const Model> model;
  Role role = Role::also;
  std::string target{};               ///< As Options::target. Empty means that of the first model, by name.
  std::optional<double> threshold{};  ///< Without it, Options::threshold holds, or else the model's own cut-off.
  /// The columns of a matrix input. Without them, a matrix as wide as the first model's has the same.
  std::vector<std::string> features{};
  std::shared_ptr<const Model> original{};  ///< What `model` was converted from, as for the first.
};

}  // namespace elsewise
