#pragma once

#include <cmath>
#include <cstddef>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "model/step.h"
#include "numeric/bisection.h"
#include "space/features/signature.h"

namespace elsewise {

inline constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

/// The value that an input of this type receives.
inline double as_stored(double value, Storage storage) {
  return storage == Storage::float32 ? static_cast<float>(value) : value;
}

/// From one column to one input of a Part. It starts from the column's number, from whether it has a level, or from its
/// level's code, and then applies its steps.
struct Map {
  std::size_t input = 0;        ///< The column's place in the Signature.
  int level = -1;               ///< A place among the column's levels, or -1.
  std::vector<double> codes{};  ///< If not empty: for each of those levels, and then for any other.
  double when_missing = kMissing;
  Steps steps{};
  double missing_output = kMissing;  ///< What a missing cell gives if `when_missing` is NaN. It skips the steps.
  /// For a column of text that lists no levels, since they are those of the data: the ones that the `codes` are for.
  std::vector<std::string> levels{};

  /// Whether it starts from a level, and not from a number.
  [[nodiscard]] bool has_codes() const { return level >= 0 || !codes.empty(); }
  /// Where it then starts, for a place among the column's levels, or -1 for any other.
  [[nodiscard]] double code_at(int place) const {
    if (level >= 0) return place == level ? 1 : 0;
    return place >= 0 ? codes[place] : codes.back();
  }
  [[nodiscard]] double of_missing() const {
    return std::isnan(when_missing) ? missing_output : through(steps, when_missing);
  }
};

/// The values of a number above which its steps jump, in order: each is the last one before its jump. Only the jumps
/// of `pieces` behind monotone steps are found.
std::vector<double> jumps(std::span<const Step> steps, Storage storage);

/// Whether some step is given a value at which its function has none, such as a negative one under a root. A library
/// then raises, or makes a NaN that later steps may fill in or pass on, so no score of ours can stand for its own.
bool leaves_domain(std::span<const Step> steps, double x);

/// The values of a number around `usual` that are within the domain of each step.
Range defined_around(std::span<const Step> steps, Storage storage, double usual);

/// The values that a number can have at all.
inline constexpr Range kAllFloats{-std::numeric_limits<float>::max(), std::numeric_limits<float>::max()};
inline bool fits_float(double value) { return std::abs(value) <= kAllFloats.high; }

}  // namespace elsewise
