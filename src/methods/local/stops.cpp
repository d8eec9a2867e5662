#include "methods/local/stops.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "problem/working_set.h"

namespace elsewise {
namespace {

/// On each side, as shares of the longest move that is of use.
constexpr std::array kStopShares{0.03, 0.08, 0.15, 0.25, 0.37, 0.5, 0.65, 0.8, 1.0};
/// A stop at a derived number's cut lies past it by this share of the move, to be clear of rounding.
constexpr double kPastDerivedCut = 1e-5;
/// On each side of a parent. A formula that turns back could meet each cut many times.
constexpr int kMostDerivedStops = 64;
/// Of several models, at each step.
constexpr std::size_t kScannedModels = 6;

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
    std::ranges::sort(values);
    values.erase(std::unique(values.begin(), values.end()), values.end());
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

void Stops::choose_scanned(const Point& point, double spare) {
  const Norm norm = domain_.norm;
  for (std::size_t feature = 0; feature < stops_.size(); ++feature) {
    std::span<Stop> stops = stops_[feature];
    if (feature < point.numbers.size() && norm != Norm::infinity) {
      const double longest =
          root(norm, power(norm, domain_.axes[feature].length(point.numbers[feature])) + std::max(0.0, spare));
      while (!stops.empty() && stops.front().length > longest) stops = stops.subspan(1);
      while (!stops.empty() && stops.back().length > longest) stops = stops.first(stops.size() - 1);
    }
    scanned_[feature] = stops;
  }
}

template <bool kCombines>
double Stops::scan_model(Problem& model, const Point& point, double scale) {
  const std::size_t outputs = model.decision().model.outputs();
  scores_.resize((1 + moves_.values.size()) * outputs);
  model.add_work(model.scorer().score_moves(point, moves_, scores_));

  const Target& target = model.decision().target;
  const auto clearance = [&](std::size_t row) {
    const double margin = target.margin(std::span(scores_).subspan(row * outputs, outputs));
    return target.is_on_end(margin) ? 0 : margin - model.needed_margin();
  };
  std::size_t row = 1;
  for (const auto stops : scanned_) {
    for (Stop& stop : stops)
      stop.clearance = kCombines ? combined(stop.clearance, scale * clearance(row++)) : clearance(row++);
  }
  return clearance(0);
}

double Stops::scan(const Point& point, double spare) {
  choose_scanned(point, spare);
  moves_.values.clear();
  moves_.first.resize(1);
  for (const auto stops : scanned_) {
    for (const Stop& stop : stops) moves_.values.push_back(stop.value);
    moves_.first.push_back(moves_.values.size());
  }
  WorkingSet* set = problem_.working_set();
  if (set == nullptr) return scan_model<false>(problem_, point, 1);

  // Only the tightest models are scanned. The others count as if no move changed them.
  const auto models = set->all_at(point);
  const std::size_t scanned = std::min(models.size(), kScannedModels);
  double clearance = kInfinity;
  for (const auto& model : models.subspan(scanned)) clearance = combined(clearance, model.clearance);
  for (const auto stops : scanned_) {
    for (Stop& stop : stops) stop.clearance = clearance;
  }
  for (const auto& model : models.first(scanned)) {
    scan_model<true>(*model.problem, point, model.scale);
    clearance = combined(clearance, model.clearance);
  }
  return clearance;
}

}  // namespace elsewise
