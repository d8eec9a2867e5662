// A box in the coordinates of its rays, as docs/internals/certificate-format.md defines them for networks.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "certificate/scope.h"

namespace elsewise::certificate {

/// constant + slopes . u, where u has the fraction of each ray that a point has gone.
struct Line {
  double constant = 0;
  std::vector<double> slopes{};

  [[nodiscard]] double at(std::span<const double> fractions) const { return constant + dot(slopes, fractions); }
};

struct Rays {
  struct Ray {
    std::size_t feature;
    double end;      ///< A number's value, or a level.
    double rate;     ///< The length rises by at least this times the fraction.
    bool is_change;  ///< Whether any fraction of it uses up a change.
  };

  Rays(const Scope& scope, const Box& box);

  [[nodiscard]] std::size_t size() const { return all.size(); }
  /// At least the cost that a fraction of a ray adds.
  [[nodiscard]] double cost(std::size_t ray, double fraction) const;
  /// The most that a line's slopes add, within the box and the simplex.
  [[nodiscard]] double rise(std::span<const double> slopes, double sign) const;
  /// A category takes a ray's level if that ray's fraction is over a half.
  [[nodiscard]] Point point_at(std::span<const double> fractions) const;
  [[nodiscard]] std::vector<double> fractions_of(const Point& point) const;

  const Scope& scope;
  Point apex;
  Outlay outlay;         ///< Of the apex.
  std::vector<Ray> all;  ///< By feature.
  double left = 0;       ///< Of the budget, if there is one.
  bool has_simplex = false;
};

}  // namespace elsewise::certificate
