// LightGBM sees a pandas category as its codes 0, 1, 2 and so on. Its file keeps a list of levels for each such column,
// in order, but does not say which columns those were. By default they are the columns that the trees treat as
// categories. But an ordered category is treated as a number, and a column of plain numbers can be named a category.
#pragma once

#include <string>
#include <vector>

#include "space/features/signature.h"

namespace elsewise::lightgbm_import {

/// What a file shows of a column in training.
struct SeenColumn {
  bool is_category = false;
  /// A category's frequent codes, or the ends of a number's range. Empty if the column was of no use to the trees.
  std::vector<double> values;
};

struct LevelList {
  std::vector<std::string> levels;
  Storage storage = Storage::float64;
};

/// Throws InputError unless the lists belong to the categories, in order: where they do not fit those, or where they
/// fit other columns as well and the same data would then be scored differently.
void require_lists_of_categories(const std::vector<SeenColumn>& columns, const std::vector<LevelList>& lists);

}  // namespace elsewise::lightgbm_import
