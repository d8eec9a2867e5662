#include "model/scorer.h"

#include <algorithm>
#include <cmath>

#include "elsewise/error.h"

namespace elsewise {
namespace {

/// Data rows on which float32 is compared with double.
constexpr std::size_t kRoundingSample = 128;

}  // namespace

std::size_t Scorer::score_moves(const Point& point, const Moves& moves, std::span<double> scores) {
  moved_.assign(1 + moves.values.size(), point);
  for (std::size_t feature = 0, at = 1; feature + 1 < moves.first.size(); ++feature) {
    for (const double value : moves.of(feature)) moved_[at++].set(feature, value);
  }
  score(moved_, scores);
  return moved_.size();
}

double measure_rounding(Scorer& scorer, std::size_t outputs, const Dataset& data) {
  std::vector<double> exact(outputs);
  std::vector<double> errors;
  Point point;
  for (std::size_t row = 0; row < data.size(); row += 1 + data.size() / kRoundingSample) {
    data.copy(row, point);
    scorer.score_exactly(point, exact);
    errors.push_back(scorer.rounding_error(point, exact));
  }
  std::ranges::sort(errors);
  if (std::isinf(errors.back())) throw InputError("the model's scores on the data overflow float32");
  return errors[(errors.size() - 1) * 3 / 4];
}

}  // namespace elsewise
