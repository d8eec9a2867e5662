#include "methods/local/stops.h"

#include <algorithm>
#include <array>

namespace elsewise {
namespace {

/// On each side, as shares of the longest move that is of use.
constexpr std::array kStopShares{0.03, 0.08, 0.15, 0.25, 0.37, 0.5, 0.65, 0.8, 1.0};

}  // namespace

void Stops::keep_within(double radius) {
  for (auto& stops : stops_) std::erase_if(stops, [&](const Stop& stop) { return stop.length > radius; });
}

void Stops::move(Point& point, std::size_t feature, const Stop& stop) {
  if (feature < point.numbers.size()) {
    point.numbers[feature] = stop.value;
  } else {
    point.levels[feature - point.numbers.size()] = static_cast<int>(stop.value);
  }
}

void Stops::add_levels() {
  for (std::size_t c = 0; c < domain_.choices.size(); ++c) {
    const Choice& choice = domain_.choices[c];
    for (int level = 0; level < std::ssize(choice.length); ++level) {
      if (choice.allows(level))
        stops_[domain_.axes.size() + c].push_back({static_cast<double>(level), choice.length[level], 0, level});
    }
  }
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

SampledStops::SampledStops(Problem& problem) : Stops(problem) {
  add_levels();
  spread(kInfinity);
}

void SampledStops::keep_within(double radius) {
  spread(radius);
  Stops::keep_within(radius);
}

void SampledStops::spread(double radius) {
  for (std::size_t i = 0; i < domain_.axes.size(); ++i) {
    const Axis& axis = domain_.axes[i];
    const double home = axis.snap(axis.own);
    std::vector<double> values{home};
    for (const double end :
         {std::max(axis.low, axis.own - radius / axis.down), std::min(axis.high, axis.own + radius / axis.up)}) {
      for (const double share : kStopShares) values.push_back(axis.snap(home + share * (end - home)));
    }
    std::ranges::sort(values);
    values.erase(std::unique(values.begin(), values.end()), values.end());
    stops_[i].clear();
    for (const double value : values) stops_[i].push_back({value, axis.length(value)});
  }
}

double SampledStops::scan(const Point& point, double spare) {
  choose_scanned(point, spare);
  std::size_t count = 1;
  for (const auto& stops : scanned_) count += stops.size();
  points_.assign(count, point);
  clearances_.resize(count);
  for (std::size_t feature = 0, at = 1; feature < stops_.size(); ++feature) {
    for (const Stop& stop : scanned_[feature]) move(points_[at++], feature, stop);
  }
  problem_.clearances(points_, clearances_);
  std::size_t at = 1;
  for (const auto stops : scanned_) {
    for (Stop& stop : stops) stop.clearance = clearances_[at++];
  }
  return clearances_.front();
}

}  // namespace elsewise
