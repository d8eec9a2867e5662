#include "methods/local/probes.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace elsewise {
namespace {

struct ProbeTuning {
  /// Probes stop this share short of the rival, so that an accepted one is a gain.
  double just_inside = 0.999;
  /// Accepted rows that are ranked for each slice.
  std::size_t near_rows = 256;
  /// Solves that a probe may take to meet the links on the grids. Probes are many, and one that fails is just dropped.
  std::size_t fit_nodes = 4;
  /// Numbers that are tried alone, and on either side of an exchange.
  std::size_t most_numbers = 24;
};
constexpr ProbeTuning kProbing;

/// The values of a grid from the row's outwards, found as they are asked for. The nearest one counts as upwards.
class GridWalk {
 public:
  GridWalk(const Axis& axis, double sign)
      : axis_(axis), sign_(sign), ends_{axis.below(axis.low), axis.above(axis.high)}, next_(axis.snap(axis.own)) {
    if (sign < 0) next_ = axis.before(next_);
  }

  /// Places must be asked for in order.
  bool has(std::size_t place) {
    if (place < values_.size()) return true;
    is_over_ = is_over_ || axis_.above(next_) > ends_.high || axis_.below(next_) < ends_.low;
    if (is_over_) return false;
    values_.push_back(std::clamp(next_, axis_.low, axis_.high));
    next_ = sign_ > 0 ? axis_.after(next_) : axis_.before(next_);
    return true;
  }
  double operator[](std::size_t place) const { return values_[place]; }

 private:
  const Axis& axis_;
  double sign_;
  Range ends_;
  double next_;
  bool is_over_ = false;
  std::vector<double> values_;
};

}  // namespace

void Probes::begin(const Point& base, const Distance& rival) {
  base_ = base;
  rival_ = rival;
  count_ = 0;
  free_ = domain_.free_numbers();
  std::size_t left = domain_.most_changes();
  for (std::size_t c = 0; c < base.levels.size() && left > 0; ++c)
    left -= base.levels[c] != domain_.row.levels[c] ? 1 : 0;
  most_moves_ = std::min(free_.size(), left);

  const Distance floor = domain_.distance(domain_.row.numbers, base.levels);
  norm_ = domain_.norm;
  if (norm_ != Norm::infinity) {
    radius_ = root(norm_, std::max(0.0, power(norm_, rival.value) - power(norm_, floor.value)));
  } else if (floor.value < rival.value * kProbing.just_inside) {
    radius_ = rival.value;
  } else {
    norm_ = Norm::one;
    radius_ = std::max(0.0, rival.tie - floor.tie);
  }
  radius_ *= kProbing.just_inside;
}

Point& Probes::next() {
  if (points_.size() == count_) points_.emplace_back();
  return points_[count_] = base_;
}

void Probes::keep() {
  Point& point = points_[count_];
  if (!fit(point) || point.numbers == base_.numbers) return;
  const auto same = [&](const Point& other) { return other.numbers == point.numbers; };
  if (std::ranges::none_of(points(), same)) ++count_;
}

bool Probes::fit(Point& point) { return fitter_.fit(point, {projector_, kProbing.fit_nodes, &random_}); }

double Probes::length(const Point& point) const {
  double sum = 0;
  for (std::size_t i = 0; i < domain_.axes.size(); ++i) {
    sum = accumulate(norm_, sum, domain_.axes[i].length(point.numbers[i]));
  }
  return root(norm_, sum);
}

double Probes::moved(std::size_t number, double signed_length) const {
  const Axis& axis = domain_.axes[number];
  const Range reach = axis.reach(std::abs(signed_length));
  return std::clamp(signed_length > 0 ? reach.high : reach.low, axis.low, axis.high);
}

void Probes::scale_to(Point& point, double wanted) const {
  // A second round makes up for the numbers that reached an end in the first.
  for (int round = 0; round < 2 && wanted < kInfinity; ++round) {
    const double now = length(point);
    if (now == 0) return;
    for (const std::size_t i : free_) {
      const Axis& axis = domain_.axes[i];
      double& value = point.numbers[i];
      if (axis.is_linear()) {
        value = std::clamp(axis.own + (value - axis.own) * wanted / now, axis.low, axis.high);
      } else if (value != axis.own) {
        value = moved(i, std::copysign(axis.length(value) * wanted / now, value - axis.own));
      }
    }
  }
}

bool Probes::add_whole_grid(std::size_t most) {
  // Depth first over the numbers, leaving a branch as soon as it is too long or has too many changes.
  if (std::ranges::any_of(free_, [&](std::size_t i) { return domain_.axes[i].step == 0; })) return false;
  std::vector<std::array<GridWalk, 2>> walks;
  Point point = base_;
  for (const std::size_t i : free_) {
    walks.push_back({GridWalk(domain_.axes[i], 1), GridWalk(domain_.axes[i], -1)});
    point.numbers[i] = domain_.axes[i].own;
  }
  std::size_t visits_left = (8 + free_.size()) * most;
  std::size_t refused = 0;
  std::size_t found = 0;
  grid_.clear();
  const auto visit = [&](const auto& self, std::size_t depth) -> bool {
    if (depth == free_.size()) {
      if (!domain_.expressions_hold(point)) return ++refused <= most;
      if (!domain_.links_hold(point)) return true;
      grid_.insert(grid_.end(), point.numbers.begin(), point.numbers.end());
      return ++found <= most;
    }
    double& value = point.numbers[free_[depth]];
    const double own = value;
    for (GridWalk& walk : walks[depth]) {
      for (std::size_t place = 0; walk.has(place); ++place) {
        value = walk[place];
        const bool was_checked = value == own && depth > 0;
        if (!was_checked && (!domain_.distance(point).beats(rival_) || !domain_.caps_hold(point))) break;
        if (visits_left-- == 0 || !self(self, depth + 1)) return false;
      }
    }
    value = own;
    return true;
  };
  if (!visit(visit, 0)) return false;
  const std::size_t width = point.numbers.size();
  for (std::size_t k = 0; k < found; ++k, ++count_)
    std::ranges::copy(std::span(grid_).subspan(k * width, width), next().numbers.begin());
  return true;
}

void Probes::keep_steepest(std::vector<std::size_t>& numbers, std::span<const double> slopes, double sign,
                           std::size_t count) const {
  if (numbers.size() <= count) return;
  std::ranges::stable_sort(numbers, std::greater{},
                           [&](std::size_t i) { return sign * std::abs(slopes[i]) / domain_.axes[i].least_rate(); });
  numbers.resize(count);
  std::ranges::sort(numbers);
}

void Probes::add_axis_ends(std::span<const double> slopes) {
  std::vector<std::size_t> numbers = free_;
  // Trees give no slopes to choose by.
  if (std::ranges::count(slopes, 0.0) < std::ssize(slopes))
    keep_steepest(numbers, slopes, 1, 2 * kProbing.most_numbers);
  for (const std::size_t i : numbers) {
    for (const double sign : {1.0, -1.0}) {
      next().numbers[i] = moved(i, sign * radius_);
      keep();
    }
  }
}

void Probes::find_near_rows() {
  if (near_slice_ == base_.levels && !near_rows_.empty()) return;
  near_slice_ = base_.levels;
  near_rows_ = problem_.decision().accepted.near(base_, domain_.axes, kProbing.near_rows);
}

void Probes::add_data_rows(std::size_t count) {
  find_near_rows();
  for (const std::uint32_t row : std::span(near_rows_).first(std::min(count, near_rows_.size()))) {
    Point& point = next();
    const auto numbers = problem_.decision().data.numbers(row);
    for (const std::size_t i : free_)
      point.numbers[i] = std::clamp(numbers[i], domain_.axes[i].low, domain_.axes[i].high);
    if (!fit(point)) continue;
    if (length(point) > radius_) scale_to(point, radius_);
    keep();
  }
}

void Probes::add_random(std::size_t count, bool inside) {
  for (std::size_t n = 0; n < count && most_moves_ > 0; ++n) {
    Point& point = next();
    random_.shuffle(std::span(free_));
    const std::size_t moves =
        random_.chance(0.4) ? most_moves_ : 1 + random_.below(std::min<std::size_t>(most_moves_, 4));
    const bool to_ends = radius_ == kInfinity && random_.chance(0.5);
    for (const std::size_t i : std::span(free_).first(moves)) {
      const Axis& axis = domain_.axes[i];
      const double low = moved(i, -radius_);
      const double high = moved(i, radius_);
      const bool to_end = (to_ends || norm_ == Norm::infinity) && random_.chance(0.7);
      const bool up = low >= axis.own || (high > axis.own && random_.chance(0.5));
      point.numbers[i] = to_end ? (up ? high : low) : random_.uniform(low, high);
    }
    if (!inside) {
      scale_to(point, radius_);
    } else if (length(point) > radius_) {
      scale_to(point, radius_ * random_.uniform(0.6, 1));
    }
    keep();
  }
  std::ranges::sort(free_);
}

void Probes::add_around(const Point& centre, double spread, std::size_t count) {
  const double largest = spread * length(centre);
  for (std::size_t n = 0; n < count && !free_.empty(); ++n) {
    const double size = largest * std::exp2(-3 * random_.uniform());
    Point& point = next() = centre;
    const double share = std::min(1.0, random_.uniform(1, 4) / static_cast<double>(free_.size()));
    for (const std::size_t i : free_) {
      const Axis& axis = domain_.axes[i];
      if (point.numbers[i] == axis.own && !random_.chance(share / 2)) continue;
      if (point.numbers[i] != axis.own && !random_.chance(std::max(share, 0.5))) continue;
      const double move = random_.bell() * std::max(size / axis.up, 0.7 * axis.step_at(axis.own));
      point.numbers[i] = std::clamp(point.numbers[i] + move, axis.low, axis.high);
    }
    if (length(point) > radius_) scale_to(point, radius_);
    keep();
  }
}

void Probes::add_crossovers(const Point& point, std::size_t count) {
  find_near_rows();
  for (std::size_t n = 0; n < count && !near_rows_.empty(); ++n) {
    const double rank = std::pow(static_cast<double>(near_rows_.size()), random_.uniform());
    const auto numbers = problem_.decision().data.numbers(near_rows_[static_cast<std::size_t>(rank) - 1]);
    Point& child = next();
    for (const std::size_t i : free_) {
      const double share = random_.chance(0.5) ? 1 : random_.uniform();
      child.numbers[i] = point.numbers[i] + share * (numbers[i] - point.numbers[i]);
      if (random_.chance(0.25)) child.numbers[i] = point.numbers[i];
    }
    if (fit(child) && length(child) <= radius_) keep();
  }
}

void Probes::add_exchanges(const Point& point, std::span<const double> slopes, std::size_t most) {
  struct Exchange {
    double gain;
    std::size_t from;
    double from_value;
    std::size_t to;
    double to_value;
  };
  std::vector<Exchange> exchanges;
  Point less = point;
  std::vector<std::size_t> givers = free_;
  std::erase_if(givers, [&](std::size_t i) { return point.numbers[i] == domain_.axes[i].snap(domain_.axes[i].own); });
  keep_steepest(givers, slopes, -1, kProbing.most_numbers);
  std::vector<std::size_t> takers = free_;
  if (takers.size() > 2 * kProbing.most_numbers) {
    const auto is_spent = [&](std::size_t i) {
      return point.numbers[i] == (slopes[i] > 0 ? domain_.axes[i].high : domain_.axes[i].low);
    };
    std::erase_if(takers, is_spent);
    keep_steepest(takers, slopes, 1, 2 * kProbing.most_numbers);
  }
  for (const std::size_t i : givers) {
    const Axis& cut = domain_.axes[i];
    const double value = point.numbers[i];
    const double home = cut.snap(cut.own);
    const double step_back =
        cut.snap(value - std::copysign(std::max(cut.step, 0.1 * std::abs(value - home)), value - home));
    for (const double back : {home, step_back, cut.snap((home + value) / 2)}) {
      less.numbers[i] = back;
      exchanges.push_back({kInfinity, i, back, i, back});
      const double rest = power(norm_, length(less));
      for (const std::size_t j : takers) {
        const Axis& axis = domain_.axes[j];
        const double others = norm_ == Norm::infinity ? 0 : rest - power(norm_, axis.length(less.numbers[j]));
        const double room = root(norm_, std::max(0.0, power(norm_, radius_) - others));
        for (const double to : {axis.below(moved(j, room)), axis.above(moved(j, -room))}) {
          if (to == less.numbers[j] || (j == i && (to - home) * (value - home) > 0)) continue;
          exchanges.push_back({slopes[i] * (back - value) + slopes[j] * (to - less.numbers[j]), i, back, j, to});
        }
      }
    }
    less.numbers[i] = value;
  }
  std::ranges::stable_sort(exchanges, std::greater{}, &Exchange::gain);
  const std::size_t end = count_ + most;
  for (const Exchange& exchange : exchanges) {
    if (count_ == end) break;
    Point& other = next() = point;
    other.numbers[exchange.from] = exchange.from_value;
    other.numbers[exchange.to] = exchange.to_value;
    if (domain_.caps_hold(other)) keep();
  }
}

}  // namespace elsewise
