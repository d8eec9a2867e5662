#include "methods/local/stepwise.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "methods/constraints/mending.h"
#include "methods/shared/nearest_rows.h"

namespace elsewise {
namespace {

struct StepwiseTuning {
  /// Moves in one climb, and climbs in one search: both far beyond the usual, to bound the worst case.
  std::size_t climb_steps = 40;
  std::size_t most_climbs = 200;
  /// A climb may cost this many times the best, since pulling back will save some of it.
  double climb_room = 1.25;
  /// When no move pays, the price of distance falls to this share of the best move's gain for its cost.
  double price_fall = 0.5;
  /// Under the infinity norm, the weight of the tie-break in a move's cost.
  double tie_share = 0.1;
  /// LOF queries for one step of a pull.
  std::size_t lof_tries = 12;
  /// A refinement scores this many points of an interval at a time, this often.
  int refine_points = 15;
  int refine_rounds = 4;
};
constexpr StepwiseTuning kStepwise;

}  // namespace

double Stepwise::cost(const Distance& distance) const {
  return power(domain_.norm, distance.value) + kStepwise.tie_share * distance.tie;
}

template <class Visit>
void Stepwise::for_each_move(const Point& point, double limit, const Visit& visit) {
  const Norm norm = domain_.norm;
  const std::size_t numbers = point.numbers.size();
  moved_ = point;
  const bool breaks_expressions = !domain_.expressions_hold(point);
  for (std::size_t feature = 0; feature < domain_.features(); ++feature) {
    const bool is_named = domain_.is_named(feature);
    if (stops_.scanned(feature).empty() || (breaks_expressions && !is_named)) continue;
    const bool is_tied = is_named || !domain_.links.empty();
    domain_.undo(moved_, feature);
    const Distance rest = domain_.distance(moved_);
    const auto is_full = [&](const Cap& cap) {
      return std::ranges::binary_search(cap.features, feature) && domain_.changes_under(cap, moved_) >= cap.most;
    };
    const bool may_change = std::ranges::none_of(domain_.caps, is_full);
    const double tie_factor =
        norm != Norm::infinity ? 0 : (feature < numbers ? 1 : domain_.choices[feature - numbers].tie_factor);
    const auto stops = stops_.scanned(feature);
    for (std::size_t s = 0; s < stops.size(); ++s) {
      // Where only the model judges, a stop is of no use if the one next to it is nearer and no worse.
      const Stops::Stop& stop = stops[s];
      const auto beats = [&](std::size_t other) {
        return other < stops.size() && stops[other].length < stop.length && stops[other].clearance >= stop.clearance;
      };
      if (!best_.with_lof() && !is_tied && (beats(s - 1) || beats(s + 1))) continue;
      const Distance distance{root(norm, accumulate(norm, power(norm, rest.value), stop.length)),
                              rest.tie + tie_factor * stop.length};
      if (cost(distance) >= limit || (!may_change && stop.length > 0)) continue;
      if (is_tied) moved_.set(feature, stop.value);
      if (!is_tied || domain_.joint_rules_hold(moved_)) visit(Move{feature, stop, distance});
    }
    moved_.take(point, feature);
  }
}

bool Stepwise::meet_expressions(Point& point, std::optional<std::size_t> held) {
  if (domain_.expressions_hold(point)) return true;
  if (!projector_) projector_.emplace(domain_);
  return mend(domain_, point, {.projector = *projector_, .held = held});
}

void Stepwise::climb(Point point, std::optional<std::size_t> held) {
  if (best_.distance().value < radius_ / kStepwise.climb_room) stops_.keep_within(radius_ = best_.distance().value);
  std::optional<Point> finish;
  double limit = kStepwise.climb_room * cost(best_.distance());
  // The price of a unit of cost, in clearance. It is drawn around what the best point paid.
  double price =
      best_.point() && deficit_ > 0 ? deficit_ / cost(best_.distance()) * random_.uniform(0.3, 1.5) : kInfinity;
  for (std::size_t step = 0; step < kStepwise.climb_steps && !problem_.out_of_time(); ++step) {
    const double spent = cost(domain_.distance(point));
    const double clearance = stops_.scan(point, limit - spent);
    if (clearance >= 0 && domain_.contains(point)) return pull_back(std::move(point));
    deficit_ = std::max(deficit_, -clearance);
    moves_.clear();
    for_each_move(point, limit, [&](const Move& move) {
      if (move.feature == held) return;
      if (move.stop.clearance >= 0 && cost(move.distance) < limit) {
        limit = cost(move.distance);
        finish.emplace(point).set(move.feature, move.stop.value);
      }
      if (move.stop.clearance > clearance || cost(move.distance) < spent) moves_.push_back(move);
    });
    std::erase_if(moves_, [&](const Move& move) { return move.stop.clearance >= 0 || cost(move.distance) >= limit; });
    const auto surplus = [&](const Move& move) {
      return move.stop.clearance - clearance - price * (cost(move.distance) - spent);
    };
    const auto pays = [&](const Move& move) { return surplus(move) > problem_.needed_margin(); };
    if (price == kInfinity || std::ranges::none_of(moves_, pays)) {
      double steepest = 0;
      for (const Move& move : moves_) {
        const double more = cost(move.distance) - spent;
        if (more > 0)
          steepest = std::max(steepest, (move.stop.clearance - clearance - problem_.needed_margin()) / more);
      }
      if (steepest <= 0) break;
      price = kStepwise.price_fall * steepest;
    }
    const Move& chosen = *std::ranges::max_element(moves_, {}, surplus);
    point.set(chosen.feature, chosen.stop.value);
  }
  if (finish) pull_back(std::move(*finish));
}

void Stepwise::pull_back(Point point) {
  bool is_valid = best_.offer(point);
  for (std::size_t step = 0; step < kStepwise.climb_steps + domain_.features() && !problem_.out_of_time(); ++step) {
    // Only the changed features can come back, but any move may make an outlier plausible.
    const Distance to_beat = is_valid ? domain_.distance(point) : best_.distance();
    stops_.scan(point, cost(to_beat) - cost(domain_.distance(point)));
    moves_.clear();
    for_each_move(point, cost(to_beat), [&](const Move& move) {
      if (move.stop.clearance >= 0 && move.distance.beats(to_beat)) moves_.push_back(move);
    });
    std::ranges::stable_sort(moves_, {}, [&](const Move& move) { return cost(move.distance); });
    bool has_moved = false;
    for (std::size_t tries = 0; tries < std::min(kStepwise.lof_tries, moves_.size()) && !has_moved; ++tries) {
      // The later tries are spread over the list, since moves that are next to each other fail together.
      const Move& move =
          moves_[std::max(tries, moves_.size() * tries * tries / (kStepwise.lof_tries * kStepwise.lof_tries))];
      moved_ = point;
      moved_.set(move.feature, move.stop.value);
      has_moved = best_.offer(moved_);
    }
    if (!has_moved) return;
    point = moved_;
    is_valid = true;
  }
}

void Stepwise::start_from_data(std::size_t rows) {
  NearestRows nearest(problem_.decision(), domain_.with_every_level());
  Point point;
  for (; rows > 0 && nearest.left() > 0; --rows) {
    nearest.take(point);
    domain_.snap(point);
    domain_.undo_forbidden_levels(point);
    if (meet_expressions(point) && domain_.contains(point)) climb(point);
  }
}

void Stepwise::improve(std::size_t patience) {
  for (std::size_t climbs = 0, idle = 0;
       best_.point() && idle < patience && climbs < kStepwise.most_climbs && !problem_.out_of_time(); ++climbs) {
    const Distance before = best_.distance();
    Point point = *best_.point();
    std::vector<std::size_t> changed = domain_.changed_features(point);
    if (changed.empty()) return;
    random_.shuffle(std::span(changed));
    // One feature is set anew and held there, and some changes are given up to pay for it.
    const std::size_t held = random_.chance(0.6) ? changed.front() : random_.below(domain_.features());
    const double share = random_.uniform(0, 0.7);
    for (const std::size_t feature : changed) {
      if (feature == changed.front() || random_.chance(share)) domain_.undo(point, feature);
    }
    const auto stops = stops_.of(held);
    if (!stops.empty() && (held != changed.front() || random_.chance(0.5))) {
      const auto& one = stops[random_.below(stops.size())];
      const auto& other = stops[random_.below(stops.size())];
      point.set(held, one.length < other.length ? one.value : other.value);
    }
    for (std::size_t i = 0; i < point.numbers.size(); ++i) {
      point.numbers[i] = std::clamp(point.numbers[i], domain_.axes[i].low, domain_.axes[i].high);
    }
    if (domain_.caps_hold(point) && meet_expressions(point, held)) climb(std::move(point), held);
    idle = best_.distance().beats(before) ? 0 : idle + 1;
  }
}

void Stepwise::refine() {
  std::vector<Point> points;
  std::vector<double> clearances(kStepwise.refine_points);
  for (std::size_t i = 0; best_.point() && i < domain_.axes.size(); ++i) {
    const Axis& axis = domain_.axes[i];
    double refused = axis.snap(axis.own);
    for (int round = 0;
         round < kStepwise.refine_rounds && refused != best_.point()->numbers[i] && !problem_.out_of_time(); ++round) {
      points.assign(kStepwise.refine_points, *best_.point());
      for (int k = 0; k < kStepwise.refine_points; ++k) {
        const double value = refused + (best_.point()->numbers[i] - refused) * (k + 1) / (kStepwise.refine_points + 1);
        points[k].numbers[i] = stops_.cells().settled(i, axis.snap(value));
      }
      problem_.clearances(points, clearances);
      for (int k = 0; k < kStepwise.refine_points && (clearances[k] < 0 || !best_.offer(points[k])); ++k)
        refused = points[k].numbers[i];
    }
  }
}

}  // namespace elsewise
