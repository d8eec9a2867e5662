#include "methods/heuristics/sampler.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "methods/heuristics/line_search.h"

namespace elsewise {
namespace {

struct SamplerTuning {
  /// Accepted rows of the data that count as near.
  std::size_t near_rows = 256;
  /// A sample aims to save a share of the incumbent's distance in this range.
  Range saving{0.003, 0.4};
  /// A mutation's length, as a share of the incumbent's distance.
  Range move{0.02, 1.0};
};
constexpr SamplerTuning kSampler;

/// A draw whose logarithm is uniform.
double log_uniform(Random& random, Range range) {
  return range.low * std::pow(range.high / range.low, random.uniform());
}

}  // namespace

Sampler::Sampler(BatchEvaluator& batch)
    : batch_(batch),
      domain_(batch.domain()),
      random_(batch.random()),
      near_rows_(batch.problem().decision().accepted.near(batch.base(), domain_.axes, kSampler.near_rows)),
      free_(domain_.free_numbers()) {
  for (std::size_t c = 0; c < domain_.choices.size(); ++c) {
    if (domain_.choices[c].allowed_levels() > 1) free_.push_back(domain_.axes.size() + c);
  }
}

void Sampler::propose_scaled(Point point, Heuristic source) {
  const Distance& best = batch_.best().distance();
  if (!domain_.distance(domain_.row.numbers, point.levels).beats(best)) point.levels = batch_.base().levels;
  for (std::size_t i = 0; i < point.numbers.size(); ++i)
    point.numbers[i] = std::clamp(point.numbers[i], domain_.axes[i].low, domain_.axes[i].high);
  // Where the LOF binds, a plausible point may lie anywhere within the incumbent's distance.
  const bool may_stay = batch_.lof_binds() && domain_.distance(point).beats(best);
  if (best.value < kInfinity && !may_stay) {
    std::vector<std::size_t> numbers = changed_numbers(domain_, point);
    // Where the others stand just past steps of the model, only one number can give or take.
    if (numbers.size() > 1 && random_.chance(0.5)) {
      const std::array one{numbers[random_.below(numbers.size())]};
      if (factor_to_reach(domain_, point, one, best) > 0) numbers.assign(one.begin(), one.end());
    }
    const double share = 1 - log_uniform(random_, kSampler.saving);
    scale_changes(domain_, point, numbers, share * factor_to_reach(domain_, point, numbers, best));
  }
  batch_.propose(std::move(point), source);
}

void Sampler::propose_data_rows(std::size_t count) {
  Point point;
  for (const std::uint32_t row : std::span(near_rows_).first(std::min(count, near_rows_.size()))) {
    batch_.problem().decision().data.copy(row, point);
    if (!batch_.best().point()) batch_.propose(point, Heuristic::data_row);
    propose_scaled({point.numbers, batch_.base().levels}, Heuristic::data_row);
  }
}

void Sampler::propose_single_moves(std::size_t count) {
  std::vector<std::size_t> numbers = domain_.free_numbers();
  random_.shuffle(std::span(numbers));
  numbers.resize(std::min(numbers.size(), count / 2));
  for (const std::size_t i : numbers) {
    const Axis& axis = domain_.axes[i];
    const Range reach = axis.reach((1 - kSampler.saving.low) * batch_.best().distance().value);
    for (const double value :
         {axis.above(std::max(axis.low, reach.low)), axis.below(std::min(axis.high, reach.high))}) {
      Point point = batch_.base();
      point.numbers[i] = value;
      batch_.propose(std::move(point), Heuristic::sampling);
    }
  }
}

Point Sampler::data_row() {
  Point row = batch_.base();
  if (near_rows_.empty()) return row;
  const auto rank = static_cast<std::size_t>(log_uniform(random_, {1, static_cast<double>(near_rows_.size())}));
  batch_.problem().decision().data.copy(near_rows_[rank - 1], row);
  domain_.undo_forbidden_levels(row);
  return row;
}

void Sampler::move(Point& point, std::size_t feature, double length) {
  if (feature >= domain_.axes.size()) {
    const std::size_t c = feature - domain_.axes.size();
    const auto level = static_cast<int>(random_.below(domain_.choices[c].length.size()));
    if (domain_.choices[c].allows(level) && domain_.choices[c].length[level] <= batch_.best().distance().value)
      point.levels[c] = level;
    return;
  }
  const Axis& axis = domain_.axes[feature];
  double& value = point.numbers[feature];
  const bool rises = value <= axis.low || (value < axis.high && random_.chance(0.5));
  const double room = rises ? axis.high - value : value - axis.low;
  const double longest = std::min(room, length / (rises ? axis.up : axis.down));
  const double step = random_.chance(0.2) ? longest : longest * random_.uniform();
  value += (rises ? 1 : -1) * std::min(room, std::max(step, axis.step_at(value)));
}

void Sampler::propose_fresh(std::size_t count) {
  for (std::size_t draw = 0; draw < count && !free_.empty(); ++draw) {
    Point point = batch_.base();
    const Point row = data_row();
    const bool is_random = near_rows_.empty() || random_.chance(0.5);
    // A level mostly costs more than any number, so half of the points keep the row's.
    const bool keeps_levels = random_.chance(0.5);
    auto changes = static_cast<std::size_t>(log_uniform(random_, {1.5, static_cast<double>(free_.size()) + 1}));
    for (std::size_t k = 0; k < free_.size() && changes > 0; ++k) {
      std::swap(free_[k], free_[k + random_.below(free_.size() - k)]);
      const std::size_t feature = free_[k];
      if (keeps_levels && feature >= domain_.axes.size()) continue;
      if (is_random) {
        move(point, feature, batch_.best().distance().value);
      } else {
        point.take(row, feature);
      }
      if (domain_.changes(point, feature)) --changes;
    }
    propose_scaled(std::move(point), Heuristic::sampling);
  }
}

void Sampler::cross(Point& point, const Point& mate) {
  for (std::size_t i = 0; i < point.numbers.size(); ++i)
    point.numbers[i] = std::lerp(point.numbers[i], mate.numbers[i], std::clamp(random_.uniform(-1, 2), 0.0, 1.0));
}

void Sampler::mutate(Point& point, std::span<const Point> parents) {
  const std::vector<std::size_t> changed = domain_.changed_features(point);
  const std::size_t any_feature = free_[random_.below(free_.size())];
  const std::size_t own_feature = changed.empty() ? any_feature : changed[random_.below(changed.size())];
  const Point& other = parents[random_.below(parents.size())];
  const double size = batch_.best().point() ? batch_.best().distance().value : domain_.distance(point).value;
  const double length = size * log_uniform(random_, kSampler.move);
  enum Mutation { undo, exchange, move_own, move_any, shake, follow, cross_parent, cross_data, count };
  switch (random_.below(count)) {
    case undo:
      return point.take(batch_.base(), own_feature);
    case exchange:
      point.take(batch_.base(), own_feature);
      return move(point, any_feature, size);
    case move_own:
      return move(point, own_feature, length);
    case move_any:
      return move(point, any_feature, length);
    case shake:
      for (const std::size_t i : changed_numbers(domain_, point)) move(point, i, length / 2);
      return;
    case follow: {  // The line through another point, which runs along the boundary if both are on it.
      const double share = random_.uniform(-1, 0.6);
      for (std::size_t i = 0; i < point.numbers.size(); ++i)
        point.numbers[i] = std::lerp(point.numbers[i], other.numbers[i], share);
      return;
    }
    case cross_parent:
      return cross(point, other);
    default:
      return cross(point, data_row());
  }
}

void Sampler::propose_around(std::span<const Point> parents, std::size_t count) {
  for (std::size_t draw = 0; draw < count && !parents.empty() && !free_.empty(); ++draw) {
    const double place = std::pow(random_.uniform(), 3.0) * static_cast<double>(parents.size());
    Point point = parents[static_cast<std::size_t>(place)];
    for (std::size_t left = random_.chance(0.5) ? 2 : 1; left > 0; --left) mutate(point, parents);
    propose_scaled(std::move(point), Heuristic::sampling);
  }
}

}  // namespace elsewise
