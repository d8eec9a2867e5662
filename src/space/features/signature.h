#pragma once

#include <string>
#include <vector>

namespace elsewise {

/// The type in which a model receives a value.
enum class Storage { float32, float64, integer, text };

/// In an encoder's list of levels, this stands for a missing cell.
inline constexpr const char* kMissingLevel = "\x1Fmissing";

/// One column that a model reads.
struct ModelInput {
  std::string name;
  Storage storage = Storage::float32;
  std::vector<std::string> levels;  ///< Those of its encoder inside the model, if it has one.
  bool takes_unknown = false;       ///< Whether that encoder lets other levels through.
  bool takes_missing = false;
  bool is_category = false;   ///< The model treats its numbers as levels, with or without an encoder.
  bool lost_levels = false;   ///< It was trained on a DataFrame's codes, and does not say for which levels they stood.
  bool casts_cells = false;   ///< Its encoder looks a number up after the cast to its storage.
  bool lacks_levels = false;  ///< The model knows further levels, of which it kept only hashes.
  std::vector<double> special{};  ///< Numbers that the model declares to be codes, and no amounts.
};

struct Signature {
  std::vector<ModelInput> inputs;
  bool is_matrix = false;  ///< The inputs are the columns of one tensor, and share its name.
};

}  // namespace elsewise
