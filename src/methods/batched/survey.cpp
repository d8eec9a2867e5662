#include "methods/batched/survey.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "numeric/vectors.h"

namespace elsewise {
namespace {

struct SurveyTuning {
  /// Stops on each side of a number, and in all, so that a wide table gets fewer for each.
  std::size_t side_stops = 7;
  std::size_t all_side_stops = 300;
  /// They crowd towards the row as this power, since short moves are the likelier to pay.
  double crowding = 1.6;
  /// Stops that close in on a changed number, and in all: for a fine survey, and for any other.
  std::size_t fine_stops = 24;
  std::size_t all_fine_stops = 160;
  std::size_t rough_stops = 6;
  /// The nearest of them is this share of the change away.
  double finest = 2e-4;
  double roughest = 0.02;
  /// A category with more levels than this gets a sample of them.
  std::size_t levels = 100;
};
constexpr SurveyTuning kSurvey;

/// How the stops of each number are laid out. The phase shifts them, so that no two surveys see the same values.
struct Spacing {
  std::size_t side_stops;
  std::size_t closing_stops;
  double closest;
  double phase;
};

std::vector<double> number_stops(const Axis& axis, double anchor, double radius, const Spacing& spacing) {
  const double home = written_value(axis, axis.own);
  std::vector<double> values{home};
  for (const double end : {std::max(axis.low, axis.reach(radius).low), std::min(axis.high, axis.reach(radius).high)}) {
    values.push_back(end);
    for (std::size_t k = 1; k < spacing.side_stops; ++k) {
      const double share = (static_cast<double>(k) - spacing.phase) / static_cast<double>(spacing.side_stops - 1);
      values.push_back(home + std::pow(share, kSurvey.crowding) * (end - home));
    }
  }
  for (std::size_t k = 0; anchor != home && k < spacing.closing_stops; ++k) {
    const double share = std::pow(
        spacing.closest, (static_cast<double>(k) + spacing.phase) / static_cast<double>(spacing.closing_stops));
    values.push_back(anchor - share * (anchor - home));
    if (k % 2 == 0) values.push_back(anchor + share * (anchor - home));
  }
  if (axis.step > 0) values.insert(values.end(), {axis.before(anchor), axis.after(anchor)});
  for (double& value : values) value = written_value(axis, value);
  return values;
}

std::vector<double> level_stops(const Choice& choice, double radius, Random& random) {
  std::vector<double> levels;
  for (int level = 0; level < std::ssize(choice.length); ++level) {
    if (choice.allows(level) && choice.length[level] <= radius) levels.push_back(level);
  }
  if (levels.size() > kSurvey.levels) {
    random.shuffle(std::span(levels));
    levels.resize(kSurvey.levels);
    if (choice.allows(choice.own)) levels.push_back(choice.own);
  }
  return levels;
}

}  // namespace

Survey::Survey(Asker& asker, Point anchor, bool is_fine) : anchor_(std::move(anchor)), ticket_(asker.add(anchor_)) {
  const Domain& domain = asker.domain();
  const std::size_t numbers = domain.axes.size();
  std::size_t free = 0;
  std::size_t changed = 0;
  for (std::size_t i = 0; i < numbers; ++i) {
    free += domain.axes[i].is_fixed() ? 0 : 1;
    changed += domain.changes(anchor_, i) ? 1 : 0;
  }
  const Spacing spacing{
      .side_stops =
          std::clamp<std::size_t>(kSurvey.all_side_stops / std::max<std::size_t>(1, 2 * free), 1, kSurvey.side_stops),
      .closing_stops = std::clamp<std::size_t>(kSurvey.all_fine_stops / std::max<std::size_t>(1, changed), 2,
                                               is_fine ? kSurvey.fine_stops : kSurvey.rough_stops),
      .closest = is_fine ? kSurvey.finest : kSurvey.roughest,
      .phase = asker.random().uniform(0.1, 0.9)};
  const double radius = asker.best().distance().value;

  Point moved = anchor_;
  for (std::size_t feature = 0; feature < domain.features(); ++feature) {
    const bool is_number = feature < numbers;
    std::vector<double> values = is_number
                                     ? number_stops(domain.axes[feature], anchor_.numbers[feature], radius, spacing)
                                     : level_stops(domain.choices[feature - numbers], radius, asker.random());
    values.push_back(is_number ? anchor_.numbers[feature] : anchor_.levels[feature - numbers]);
    sort_distinct(values);
    std::vector<Stop>& stops = stops_.emplace_back();
    for (const double value : values) {
      moved.set(feature, value);
      const double length = is_number ? domain.axes[feature].length(value)
                                      : domain.choices[feature - numbers].length[static_cast<std::size_t>(value)];
      stops.push_back({value, length, asker.add(moved)});
    }
    moved.take(anchor_, feature);
  }
}

void Survey::read(Asker& asker) {
  lead_ = asker.lead(ticket_);
  Point moved = anchor_;
  for (std::size_t feature = 0; feature < stops_.size(); ++feature) {
    for (Stop& stop : stops_[feature]) {
      stop.gain = asker.lead(stop.ticket) - lead_;
      if (!asker.lof_binds()) continue;
      moved.set(feature, stop.value);
      stop.lof_rise = asker.excess(stop.ticket, moved) - asker.excess(ticket_, anchor_);
    }
    moved.take(anchor_, feature);
  }
}

std::vector<double> Survey::slopes() const {
  std::vector<double> slopes(anchor_.numbers.size());
  for (std::size_t i = 0; i < slopes.size(); ++i) {
    const std::vector<Stop>& stops = stops_[i];
    const auto own = std::ranges::find(stops, anchor_.numbers[i], &Stop::value);
    const Stop& below = own == stops.begin() ? *own : own[-1];
    const Stop& above = own + 1 == stops.end() ? *own : own[1];
    if (above.value > below.value) slopes[i] = (above.gain - below.gain) / (above.value - below.value);
  }
  return slopes;
}

}  // namespace elsewise
