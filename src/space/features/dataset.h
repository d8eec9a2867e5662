#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "elsewise/description.h"
#include "elsewise/table.h"
#include "space/features/point.h"
#include "space/features/space.h"

namespace elsewise {

/// The distinct rows of the data, sorted by their encoding, so that nothing depends on the order of the file.
class Dataset {
 public:
  /// A missing cell counts as its column's median or mode, as does any cell that the model does not read. Rows that
  /// differ only in derived numbers are one.
  /// Throws InputError for a malformed one.
  Dataset(const Space& space, const Table& data);

  /// The same rows in percentiles, on that scale. A number that has no part in the LOF is 0, and such a category is
  /// gone.
  [[nodiscard]] Dataset as_the_lof_sees_it(const Space& space) const;

  [[nodiscard]] std::size_t size() const { return complete_.size(); }
  [[nodiscard]] std::span<const double> numbers(std::size_t row) const {
    return {numbers_.data() + row * number_count_, number_count_};
  }
  [[nodiscard]] std::span<const int> levels(std::size_t row) const {
    return {levels_.data() + row * category_count_, category_count_};
  }
  void copy(std::size_t row, Point& to) const;
  /// Gives each missing feature its column's median or mode.
  void fill(Point& point, std::span<const std::size_t> missing) const;
  /// False if the row was seen only with missing cells.
  [[nodiscard]] bool complete(std::size_t row) const { return complete_[row]; }
  /// Of all the rows, distinct or not.
  [[nodiscard]] const Histogram& histogram(std::size_t feature) const { return histograms_[feature]; }

 private:
  void fill_missing(const Space& space);
  void keep_distinct(const Space& space);

  std::size_t number_count_;
  std::size_t category_count_;
  std::vector<double> numbers_;
  std::vector<int> levels_;
  std::vector<bool> complete_;
  Point usual_;
  std::vector<Histogram> histograms_;
};

}  // namespace elsewise
