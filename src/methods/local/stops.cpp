#include "methods/local/stops.h"

#include <algorithm>
#include <array>

namespace elsewise {
namespace {

/// On each side, as shares of the longest move that is of use.
constexpr std::array kStopShares{0.03, 0.08, 0.15, 0.25, 0.37, 0.5, 0.65, 0.8, 1.0};

}  // namespace

Stops::Stops(Problem& problem)
    : problem_(problem),
      domain_(problem.domain()),
      cells_(problem.decision().model.cuts(), problem.decision().space, domain_),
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
    for (int cell = cells_.cell_of(i, ends.low), last = cells_.cell_of(i, ends.high); cell <= last; ++cell) {
      const Range range = cells_.safe(i, cell, cell);
      if (range.low <= range.high) values.push_back(std::clamp(axis.own, range.low, range.high));
    }
    if (problem_.decision().model.traits().has_slopes) {
      const double home = axis.snap(axis.own);
      for (const double end : {ends.low, ends.high}) {
        for (const double share : kStopShares)
          values.push_back(cells_.settled(i, axis.snap(home + share * (end - home))));
      }
      std::ranges::sort(values);
      values.erase(std::unique(values.begin(), values.end()), values.end());
    }
    stops_[i].clear();
    for (const double value : values) stops_[i].push_back({value, axis.length(value)});
  }
}

void Stops::keep_within(double radius) {
  if (problem_.decision().model.traits().has_slopes) place_numbers(radius);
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

double Stops::scan(const Point& point, double spare) {
  choose_scanned(point, spare);
  moves_.values.clear();
  moves_.first.resize(1);
  for (const auto stops : scanned_) {
    for (const Stop& stop : stops) moves_.values.push_back(stop.value);
    moves_.first.push_back(moves_.values.size());
  }
  const std::size_t outputs = problem_.decision().model.outputs();
  scores_.resize((1 + moves_.values.size()) * outputs);
  problem_.add_work(problem_.workspace().scorer->score_moves(point, moves_, scores_));

  const Target& target = problem_.decision().target;
  const auto clearance = [&](std::size_t row) {
    const double margin = target.margin(std::span(scores_).subspan(row * outputs, outputs));
    return target.is_on_end(margin) ? 0 : margin - problem_.needed_margin();
  };
  std::size_t row = 1;
  for (const auto stops : scanned_) {
    for (Stop& stop : stops) stop.clearance = clearance(row++);
  }
  return clearance(0);
}

}  // namespace elsewise
