#include "methods/local/stops.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "numeric/vectors.h"

namespace elsewise {
namespace {

/// On each side, as shares of the longest move that is of use.
constexpr std::array kStopShares{0.03, 0.08, 0.15, 0.25, 0.37, 0.5, 0.65, 0.8, 1.0};
/// A stop at a derived number's cut lies past it by this share of the move, to be clear of rounding.
constexpr double kPastDerivedCut = 1e-5;
/// On each side of a parent. A formula that turns back could meet each cut many times.
constexpr int kMostDerivedStops = 64;
/// Of each number, at most about this many are scanned in a climb on several models.
constexpr std::size_t kSparseStops = 16;

/// Drops stops from both ends.
template <class Test>
void trim(std::span<Stops::Stop>& stops, const Test& is_useless) {
  while (!stops.empty() && is_useless(stops.front())) stops = stops.subspan(1);
  while (!stops.empty() && is_useless(stops.back())) stops = stops.first(stops.size() - 1);
}

}  // namespace

Stops::Stops(Problem& problem)
    : problem_(problem),
      domain_(problem.domain()),
      cells_(problem.decision().cuts(), problem.decision().space, domain_),
      stops_(domain_.features()),
      scanned_(stops_.size()) {
  place_numbers(kInfinity);
  for (std::size_t c = 0; c < domain_.choices.size(); ++c) {
    const Choice& choice = domain_.choices[c];
    for (int level = 0; level < std::ssize(choice.length); ++level) {
      if (choice.allows(level))
        stops_[domain_.axes.size() + c].push_back({static_cast<double>(level), choice.length[level]});
    }
  }
}

void Stops::place_numbers(double radius) {
  std::vector<double> values;
  for (std::size_t i = 0; i < domain_.axes.size(); ++i) {
    const Axis& axis = domain_.axes[i];
    const Range ends{std::max(axis.low, axis.reach(radius).low), std::min(axis.high, axis.reach(radius).high)};
    values.clear();
    if (axis.is_derived) continue;
    for (int cell = cells_.cell_of(i, ends.low), last = cells_.cell_of(i, ends.high); cell <= last; ++cell) {
      const Range range = cells_.safe(i, cell, cell);
      if (range.low <= range.high) values.push_back(std::clamp(axis.own, range.low, range.high));
    }
    const double home = axis.snap(axis.own);
    for (const double end : {ends.low, ends.high}) {
      if (domain_.is_named(i)) add_derived_cuts(i, axis.snap(end), values);
      if (!problem_.decision().traits().has_slopes) continue;
      for (const double share : kStopShares) {
        const Range reach = axis.reach(std::lerp(axis.length(home), axis.length(end), share));
        const double value = axis.is_linear() ? home + share * (end - home) : (end > home ? reach.high : reach.low);
        values.push_back(cells_.settled(i, axis.snap(end == home ? home : value)));
      }
    }
    sort_distinct(values);
    stops_[i].clear();
    for (const double value : values) stops_[i].push_back({value, axis.length(value)});
  }
}

void Stops::add_derived_cuts(std::size_t number, double end, std::vector<double>& values) const {
  const Axis& axis = domain_.axes[number];
  Point point = domain_.row;
  for (const Derived& derived : domain_.derived) {
    const auto cell_at = [&](double value) {
      point.numbers[number] = value;
      domain_.complete(point);
      return cells_.cell_of(derived.number, point.numbers[derived.number]);
    };
    double from = axis.snap(axis.own);
    const int last = cell_at(end);
    for (int count = 0, cell = cell_at(from); cell != last && count < kMostDerivedStops;
         ++count, cell = cell_at(from)) {
      from = axis.flip({from, end}, [&](double value) { return cell_at(value) == cell; }).first;
      values.push_back(axis.step > 0 ? from
                                     : cells_.settled(number, axis.snap(from + kPastDerivedCut * (from - axis.own))));
    }
  }
}

void Stops::keep_within(double radius) {
  if (problem_.decision().traits().has_slopes) place_numbers(radius);
  for (auto& stops : stops_) std::erase_if(stops, [&](const Stop& stop) { return stop.length > radius; });
}

void Stops::thin_out(std::size_t turn) {
  if (problem_.working_set() == nullptr) return;
  sparse_stops_ = stops_;
  for (std::size_t i = 0; i < domain_.axes.size(); ++i) {
    const std::vector<Stop>& all = stops_[i];
    const std::size_t stride = all.size() / kSparseStops + 1;
    const auto home = static_cast<std::size_t>(std::ranges::min_element(all, {}, &Stop::length) - all.begin());
    sparse_stops_[i].clear();
    for (std::size_t s = 0; s < all.size(); ++s) {
      if ((s + turn) % stride == 0 || s == home || s == 0 || s + 1 == all.size()) sparse_stops_[i].push_back(all[s]);
    }
  }
}

void Stops::choose_scanned(std::span<std::vector<Stop>> stops, const Point& point, double spare) {
  const Norm norm = domain_.norm;
  for (std::size_t feature = 0; feature < stops.size(); ++feature) {
    scanned_[feature] = stops[feature];
    if (feature >= point.numbers.size()) continue;
    const Axis& axis = domain_.axes[feature];
    const double now = point.numbers[feature];
    const Range stretch = is_focused() ? Range{std::min(focus_[feature].low, now), std::max(focus_[feature].high, now)}
                                       : Range{-kInfinity, kInfinity};
    if (stretch.low == stretch.high) {
      scanned_[feature] = {};
      continue;
    }
    const double longest =
        norm == Norm::infinity ? kInfinity : root(norm, power(norm, axis.length(now)) + std::max(0.0, spare));
    const auto is_far_below = [&](const Stop& stop) {
      return stop.value < stretch.low || (stop.value < axis.own && stop.length > longest);
    };
    const auto is_near = [&](const Stop& stop) { return stop.length <= longest && stop.value <= stretch.high; };
    const auto first = std::ranges::partition_point(stops[feature], is_far_below);
    scanned_[feature] = {first, std::partition_point(first, stops[feature].end(), is_near)};
  }
}

void Stops::list_moves() {
  moves_.values.clear();
  moves_.first.resize(1);
  for (const auto stops : scanned_) {
    for (const Stop& stop : stops) moves_.values.push_back(stop.value);
    moves_.first.push_back(moves_.values.size());
  }
}

double Stops::scan_model(const WorkingSet::Standing& model, const Point& point, bool is_first) {
  Problem& own = *model.problem;
  const std::size_t outputs = own.decision().model.outputs();
  scores_.resize((1 + moves_.values.size()) * outputs);
  own.add_work(own.scorer().score_moves(point, moves_, scores_));

  // With trees, stops that are next to each other often have the same score.
  const Target& target = own.decision().target;
  double clearance = 0;
  const auto clearance_of = [&](std::size_t row) {
    if (row > 0 && outputs == 1 && scores_[row] == scores_[row - 1]) return clearance;
    const double margin = target.margin(std::span(scores_).subspan(row * outputs, outputs));
    return clearance = target.is_on_end(margin) ? 0 : model.scale * (margin - own.needed_margin());
  };
  const double at_point = clearance_of(0);
  std::size_t row = 1;
  for (const auto stops : scanned_) {
    for (Stop& stop : stops) {
      const double next = clearance_of(row++);
      stop.clearance = is_first ? next : combined(stop.clearance, next);
    }
  }
  return at_point;
}

double Stops::scan(const Point& point, double spare) {
  WorkingSet* set = problem_.working_set();
  choose_scanned(set == nullptr ? stops_ : sparse_stops_, point, spare);
  list_moves();
  if (set == nullptr) return scan_model({.problem = &problem_, .member = 0}, point, true);

  if (admitted_.empty()) admitted_.push_back(set->all_at(point).front());
  double clearance = kInfinity;
  for (auto& model : admitted_) {
    model.clearance = scan_model(model, point, &model == admitted_.data());
    clearance = combined(clearance, model.clearance);
  }
  return clearance;
}

void Stops::scan_accepted(const Point& point, double spare) {
  if (admitted_.empty()) {
    scan(point, spare);
    return;
  }
  choose_scanned(stops_, point, spare);
  const std::size_t numbers = point.numbers.size();
  for (std::size_t f = 0; f < scanned_.size() && spare <= 0; ++f) {
    const double length = f < numbers ? domain_.axes[f].length(point.numbers[f])
                                      : domain_.choices[f - numbers].length[point.levels[f - numbers]];
    trim(scanned_[f], [&](const Stop& stop) { return stop.length >= length; });
  }
  // The tightest models come first, since they leave the others the fewest moves to score.
  std::ranges::stable_sort(admitted_, {}, &WorkingSet::Standing::clearance);
  for (auto& model : admitted_) {
    list_moves();
    if (moves_.values.empty()) return;
    model.clearance = scan_model(model, point, &model == admitted_.data());
    for (auto& stops : scanned_) trim(stops, [](const Stop& stop) { return stop.clearance < 0; });
  }
}

bool Stops::admits_for(const Point& point) {
  for (const auto& model : problem_.working_set()->all_at(point)) {
    if (model.clearance >= 0) break;
    if (std::ranges::count(admitted_, model.member, &WorkingSet::Standing::member) > 0) continue;
    admitted_.push_back(model);
    return true;
  }
  return false;
}

}  // namespace elsewise
