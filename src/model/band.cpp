#include "model/band.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "model/map.h"
#include "numeric/norm.h"

namespace elsewise {
namespace {

using Kind = Step::Kind;

/// For soundness: each band is widened by this share of its terms, which is far above the rounding of doubles.
constexpr double kBandSlack = 1e-13;
/// Halvings that look for the point where a step is parallel to a line. What they leave open widens the band.
constexpr int kTangentHalvings = 20;

/// Collects the least and the greatest of f(x) - slope * x.
struct Offsets {
  double slope;
  Range range{kInfinity, -kInfinity};

  void add(double x, double value, double error = 0) {
    const double height = slope == 0 ? 0 : slope * x;  // x may be infinite.
    if (std::isfinite(value)) error += kBandSlack * (std::abs(value) + std::abs(height));
    const double offset = value - height;
    range = {std::min(range.low, offset - error), std::max(range.high, offset + error)};
  }
};

/// For a part on which the step is convex or concave, so that it is parallel to the line at one point at most.
void add_arc(const Step& step, Range part, Offsets& offsets) {
  const auto excess = [&](double x) { return step.slope(x) - offsets.slope; };
  for (const double end : {part.low, part.high}) offsets.add(end, step.apply(end));
  const bool starts_steeper = excess(part.low) > 0;
  if (offsets.slope == 0 || starts_steeper == (excess(part.high) > 0)) return;
  for (int round = 0; round < kTangentHalvings; ++round) {
    const double middle = (part.low + part.high) / 2;
    ((excess(middle) > 0) == starts_steeper ? part.low : part.high) = middle;
  }
  // The arc lies on one side of its tangent here, and the point that was sought is within the bracket.
  const double x = (part.low + part.high) / 2;
  offsets.add(x, step.apply(x), std::abs(excess(x)) * (part.high - part.low));
}

void add_pieces(const Piecewise& pieces, Range interval, Offsets& offsets) {
  const std::size_t first = pieces.piece_of(interval.low);
  const std::size_t last = pieces.piece_of(interval.high);
  for (std::size_t k = first; k <= last; ++k) {
    const double low = k == first ? interval.low : pieces.breaks[k - 1];
    const double high = k == last ? interval.high : pieces.breaks[k];
    const auto add = [&](double x) {
      if (x >= low && x <= high)
        offsets.add(x, pieces.on_piece(k, x).value, kBandSlack * std::abs(pieces.polynomials[k][0]));
    };
    add(low);
    add(high);
    // The piece is parallel to the line at the roots of a t^2 + b t + c.
    const double a = 3 * pieces.polynomials[k][3];
    const double b = 2 * pieces.polynomials[k][2];
    const double c = pieces.polynomials[k][1] - offsets.slope;
    if ((a == 0 && b == 0) || b * b < 4 * a * c) continue;
    const double q = -(b + std::copysign(std::sqrt(b * b - 4 * a * c), b)) / 2;
    if (a != 0) add(pieces.origin(k) + q / a);
    if (q != 0) add(pieces.origin(k) + c / q);
  }
}

/// Where a step has a corner, or turns from convex to concave.
std::array<double, 2> joints_of(const Step& step) {
  if (step.kind == Kind::clip) return {step.operand, step.upper};
  if (step.kind == Kind::normal_quantile) return {0.5, 0.5};
  if (step.kind == Kind::log1p) return {-1, -1};
  return {0, 0};
}

Range offsets_of(const Step& step, Range interval, double slope) {
  Offsets offsets{slope};
  if (step.kind == Kind::pieces) {
    add_pieces(*step.pieces, interval, offsets);
  } else if (step.kind == Kind::to_float && slope != 0) {
    const double size = std::max(std::abs(interval.low), std::abs(interval.high));
    offsets.add(0, 0, size * std::numeric_limits<float>::epsilon() + std::numeric_limits<float>::denorm_min());
  } else {
    for (const double joint : joints_of(step)) {
      if (joint <= interval.low || joint >= interval.high) continue;
      add_arc(step, {interval.low, joint}, offsets);
      interval.low = joint;
    }
    add_arc(step, interval, offsets);
  }
  return offsets.range;
}

bool is_bounded(Range range) { return std::isfinite(range.low) && std::isfinite(range.high); }

double chord_slope(const Step& step, Range interval) {
  if (step.is_affine()) return step.slope(0);
  const double slope = (step.apply(interval.high) - step.apply(interval.low)) / (interval.high - interval.low);
  return step.is_flat() || !std::isfinite(slope) ? 0 : slope;
}

}  // namespace

Band enclose(std::span<const Step> steps, Range interval) {
  Band band{1, {0, 0}};
  for (const Step& step : steps) {
    const double slope = chord_slope(step, interval);
    const Range own = offsets_of(step, interval, slope);
    const double one = slope == 0 ? 0 : slope * band.offsets.low;
    const double other = slope == 0 ? 0 : slope * band.offsets.high;
    band = {slope * band.slope, {std::min(one, other) + own.low, std::max(one, other) + own.high}};
    const Range from = std::exchange(interval, image({&step, 1}, interval));
    // A step can be infinite, as a logarithm at 0, and a later one finite again. Only a level band passes through that.
    if (!is_bounded(from) || !is_bounded(interval) || !is_bounded(band.offsets) || !std::isfinite(band.slope))
      band = {0, interval};
  }
  return band;
}

Range image(std::span<const Step> steps, Range interval) {
  for (const Step& step : steps) {
    const double one = step.apply(interval.low);
    const double other = step.apply(interval.high);
    // Every other kind is monotone. No slack goes here, which would carry an end across a later step's jump.
    interval =
        step.kind == Kind::pieces ? offsets_of(step, interval, 0) : Range{std::fmin(one, other), std::fmax(one, other)};
  }
  return interval;
}

bool is_constant(std::span<const Step> steps) {
  Range interval = kAllFloats;
  for (const Step& step : steps) {
    if (step.kind == Kind::pieces && step.is_flat() &&
        step.pieces->piece_of(interval.low) == step.pieces->piece_of(interval.high))
      return true;
    interval = image({&step, 1}, interval);
    if (interval.low == interval.high) return true;
  }
  return false;
}

}  // namespace elsewise
