// Functions of one variable, from which Maps and the Head are made. A list of steps is applied in order.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "elsewise/answer.h"
#include "numeric/curve.h"

namespace elsewise {

/// A piecewise cubic. Piece k holds the values above break k - 1 and at most break k.
struct Piecewise {
  std::vector<double> breaks;  ///< At least one, rising strictly.
  /// One more than the breaks, the constant first. Each is a polynomial of the distance from origin(k).
  std::vector<std::array<double, 4>> polynomials;

  [[nodiscard]] std::size_t piece_of(double x) const;
  [[nodiscard]] double origin(std::size_t piece) const { return breaks[piece > 0 ? piece - 1 : 0]; }
  /// A piece's polynomial, also outside the piece.
  [[nodiscard]] CurvePoint on_piece(std::size_t piece, double x) const;
  [[nodiscard]] bool is_flat() const;
  /// Whether the pieces on either side of a break differ there by more than rounding.
  [[nodiscard]] bool jumps_at(std::size_t place) const;
};

/// docs/internals/model-file.md defines each kind. Below its domain, a function keeps the limit that it has at the
/// domain's end.
struct Step {
  enum class Kind {
    to_float,
    add,
    multiply,
    divide,
    round_down,
    round_to_zero,
    clip,
    log,
    log1p,
    exp,
    sigmoid,
    power,
    box_cox,
    yeo_johnson,
    normal_cdf,
    normal_quantile,
    pieces,
  };
  Kind kind = Kind::to_float;
  double operand = 0;  ///< For `clip`, the lower end.
  double upper = 0;    ///< For `clip`.
  std::shared_ptr<const Piecewise> pieces{};

  [[nodiscard]] double apply(double x) const;
  [[nodiscard]] double slope(double x) const;
  /// Whether it is affine, but for rounding.
  [[nodiscard]] bool is_affine() const { return kind <= Kind::divide; }
  /// Whether it is constant between its jumps.
  [[nodiscard]] bool is_flat() const;
  /// 1 if it never falls, -1 if it never rises, and 0 if it may do both.
  [[nodiscard]] int direction() const;
  bool operator==(const Step& other) const;
};

using Steps = std::vector<Step>;

double through(std::span<const Step> steps, double x);
/// The value with its slope. A slope that would be infinite is only very large.
CurvePoint follow(std::span<const Step> steps, double x);
/// As Step::direction.
int direction(std::span<const Step> steps);

}  // namespace elsewise
