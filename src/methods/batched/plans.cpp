#include "methods/batched/plans.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "methods/batched/variations.h"
#include "numeric/vectors.h"

namespace elsewise {
namespace {

struct PlanTuning {
  /// Bins of distance. A plan is within about one of them of the knapsack's optimum.
  std::size_t bins = 200;
  /// A plan may be this many times as far as the best, as a start somewhere else.
  double room = 1.2;
  /// In a variant, a feature's gains are multiplied by e to a normal draw with at most this deviation, and a change of
  /// the anchor is barred with this chance.
  double noise = 0.6;
  double barring = 0.2;
  /// Where the LOF binds, a variant gives up a number of deficits in this range for a whole limit of LOF.
  Range lof_price{0.3, 30};
  /// Plans are taken this many places from the first that is predicted to be accepted, since predictions err.
  std::array<int, 9> offsets{0, 1, -1, 2, -3, 4, -7, 8, 16};
  /// Points on the way from the anchor to its plan, in case only a part of that way is sound.
  std::size_t part_ways = 12;
  /// A tangent step stays within these shares of the anchor's move, and aims these shares of the deficit inside.
  std::array<double, 3> trust{kInfinity, 0.2, 0.04};
  std::array<double, 3> aims{1e-5, 0.01, 0.06};
  /// It aims this share inside the LOF limit.
  double lof_aim = 1e-3;
};
constexpr PlanTuning kPlans;

struct Item {
  double value;
  double weight;  ///< What it adds to the distance's power sum, or under the infinity norm to the tie-break.
  double worth;   ///< The gain, with a variant's noise and its price for the LOF.
  double gain;
};
/// For each feature, by rising weight and worth.
using Items = std::vector<std::vector<Item>>;

/// The best choice of items for each bin of weight.
class Knapsack {
 public:
  struct Load {
    double weight = 0;
    double worth = -kInfinity;
    double gain = 0;
    std::size_t before = 0;  ///< Its bin without the last feature.
    double value = 0;        ///< Of that feature.
  };

  /// Two loads in one bin are compared with weight at this `price`.
  Knapsack(const Items& items, double capacity, double price) {
    const double scale = capacity > 0 ? static_cast<double>(kPlans.bins - 1) / capacity : 0;
    std::vector<Load> empty{{.worth = 0}};
    loads_.reserve(items.size() + 1);
    loads_.push_back(std::move(empty));
    std::vector<Load> bins;
    for (const std::vector<Item>& choices : items) {
      bins.assign(kPlans.bins, {});
      for (std::size_t from = 0; from < loads_.back().size(); ++from) {
        const Load& load = loads_.back()[from];
        for (const Item& item : choices) {
          const Load more{load.weight + item.weight, load.worth + item.worth, load.gain + item.gain, from, item.value};
          if (more.weight > capacity) break;
          Load& rival = bins[static_cast<std::size_t>(more.weight * scale)];
          if (more.worth - price * more.weight > rival.worth - price * rival.weight) rival = more;
        }
      }
      std::vector<Load>& kept = loads_.emplace_back();
      for (const Load& load : bins) {
        if (load.worth > (kept.empty() ? -kInfinity : kept.back().worth)) kept.push_back(load);
      }
    }
  }

  /// The loads that no lighter one is worth as much as, lightest first.
  [[nodiscard]] std::span<const Load> front() const { return loads_.back(); }

  /// Gives a point the values of one of those.
  [[nodiscard]] Point unpacked(std::size_t place, Point point) const {
    for (std::size_t feature = loads_.size() - 1; feature-- > 0;) {
      const Load& load = loads_[feature + 1][place];
      point.set(feature, load.value);
      place = load.before;
    }
    return point;
  }

 private:
  std::vector<std::vector<Load>> loads_;  ///< Before each feature, and after the last.
};

class Planner {
 public:
  Planner(Asker& asker, const Survey& survey)
      : asker_(asker), survey_(survey), domain_(asker.domain()), random_(asker.random()) {}

  /// Returns the nearest plan that is predicted to be accepted, or else the one that comes closest.
  std::optional<Point> propose(bool has_noise) {
    const double longest = longest_move(has_noise);
    Items items = items_within(longest, has_noise);
    const Distance& best = asker_.best().distance();
    double to_beat = power(domain_.norm, best.value);
    if (domain_.norm == Norm::infinity) to_beat = (longest < best.value ? kNoDistance : best).tie;
    double heaviest = 0;
    for (const std::vector<Item>& choices : items) heaviest += choices.back().weight;
    const double capacity = std::min(heaviest * (1 + 1e-9), power(domain_.norm, kPlans.room) * to_beat);
    const double price = capacity > 0 ? asker_.deficit() / capacity : 0;
    if (!domain_.caps.empty()) keep_to_caps(items, has_noise ? price * random_.uniform(0, 1.5) : price / 2);

    const Knapsack knapsack(items, capacity, price);
    const auto front = knapsack.front();
    if (front.empty()) return std::nullopt;
    const auto take = [&](std::ptrdiff_t place) {
      if (place >= 0 && place < std::ssize(front))
        asker_.propose(knapsack.unpacked(static_cast<std::size_t>(place), survey_.anchor()));
    };
    const auto first_that = [&](const auto& holds) { return std::ranges::find_if(front, holds) - front.begin(); };
    const auto accepted =
        std::min(std::ssize(front) - 1, first_that([&](const auto& load) { return survey_.lead() + load.gain >= 0; }));
    for (const int offset : kPlans.offsets) take(accepted + offset);
    // The boldest plans that would still be an improvement.
    const auto too_far = first_that([&](const auto& load) { return load.weight >= to_beat; });
    take(too_far - 1);
    take(too_far - 2);
    return knapsack.unpacked(static_cast<std::size_t>(accepted), survey_.anchor());
  }

 private:
  /// Under the infinity norm the distance does not add up. So the longest move is chosen first, and the knapsack
  /// settles the tie.
  double longest_move(bool has_noise) {
    if (domain_.norm != Norm::infinity) return kInfinity;
    const double best = asker_.best().distance().value;
    if (has_noise && random_.chance(0.4)) return best;
    std::vector<double> lengths{0};
    for (std::size_t feature = 0; feature < domain_.features(); ++feature) {
      for (const Survey::Stop& stop : survey_.stops(feature)) lengths.push_back(stop.length);
    }
    std::ranges::sort(lengths);
    const double aim = has_noise ? asker_.deficit() * random_.uniform(-0.1, 0.2) : 0;
    const auto enough = std::ranges::partition_point(lengths, [&](double length) { return most_lead(length) < aim; });
    return std::min(best, enough == lengths.end() ? lengths.back() : *enough);
  }

  [[nodiscard]] double most_lead(double longest) const {
    double lead = survey_.lead();
    for (std::size_t feature = 0; feature < domain_.features(); ++feature) {
      double most = -kInfinity;
      for (const Survey::Stop& stop : survey_.stops(feature)) {
        if (stop.length <= longest) most = std::max(most, stop.gain);
      }
      lead += most;
    }
    return lead;
  }

  Items items_within(double longest, bool has_noise) {
    const double noise = has_noise ? random_.uniform(0, kPlans.noise) : 0;
    const double lof_price =
        has_noise ? asker_.deficit() * log_uniform(random_, kPlans.lof_price.low, kPlans.lof_price.high) : 0;
    Items items(domain_.features());
    std::vector<Survey::Stop> stops;
    for (std::size_t feature = 0; feature < items.size(); ++feature) {
      stops.assign(survey_.stops(feature).begin(), survey_.stops(feature).end());
      std::ranges::stable_sort(stops, {}, &Survey::Stop::length);
      if (has_noise && domain_.changes(survey_.anchor(), feature) && random_.chance(kPlans.barring)) stops.resize(1);
      const double factor = std::exp(noise * random_.bell());
      const bool has_tie_factor = domain_.norm == Norm::infinity && feature >= domain_.axes.size();
      const double rate = has_tie_factor ? domain_.choices[feature - domain_.axes.size()].tie_factor : 1;
      std::vector<Item>& choices = items[feature];
      for (const Survey::Stop& stop : stops) {
        const double worth = factor * stop.gain - lof_price * stop.lof_rise;
        if (choices.empty() || (worth > choices.back().worth && stop.length <= longest))
          choices.push_back({stop.value, rate * power(domain_.norm, stop.length), worth, stop.gain});
      }
    }
    return items;
  }

  /// Lets the features change in the order of what they offer at this price, as long as the caps hold.
  void keep_to_caps(Items& items, double price) const {
    std::vector<double> offers(items.size());
    for (std::size_t feature = 0; feature < items.size(); ++feature) {
      for (const Item& item : items[feature])
        offers[feature] = std::max(offers[feature], item.worth - items[feature].front().worth - price * item.weight);
    }
    std::vector<std::size_t> order(items.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater{}, [&](std::size_t feature) { return offers[feature]; });
    Point widest = asker_.base();
    for (const std::size_t feature : order) {
      widest.set(feature, items[feature].back().value);
      if (domain_.caps_hold(widest)) continue;
      widest.take(asker_.base(), feature);
      items[feature].resize(1);
    }
  }

  Asker& asker_;
  const Survey& survey_;
  const Domain& domain_;
  Random& random_;
};

void propose_part_ways(Asker& asker, const Point& from, const Point& to) {
  Random& random = asker.random();
  for (std::size_t k = 0; k < kPlans.part_ways; ++k) {
    Point point = from;
    const double share = random.uniform();
    if (k % 2 == 0) {
      blend(point, to, share);
    } else {
      for (std::size_t feature = 0; feature < asker.domain().features(); ++feature) {
        if (random.chance(share)) point.take(to, feature);
      }
    }
    asker.propose(std::move(point));
  }
}

}  // namespace

std::optional<Point> propose_plans(Asker& asker, const Survey& survey, std::size_t variants) {
  Planner planner(asker, survey);
  std::optional<Point> guess = planner.propose(false);
  for (std::size_t k = 1; k < variants; ++k) planner.propose(true);
  if (!guess || !asker.fit(*guess)) return std::nullopt;
  propose_ray(asker, *guess);
  propose_part_ways(asker, survey.anchor(), *guess);
  return guess;
}

void propose_tangent_steps(Asker& asker, const Survey& survey) {
  const Domain& domain = asker.domain();
  const Point& anchor = survey.anchor();
  Cut accepted{survey.slopes()};
  if (std::ranges::all_of(accepted.slopes, [](double slope) { return slope == 0; })) return;
  std::vector<const Cut*> cuts{&accepted};
  Cut plausible{std::vector<double>(anchor.numbers.size())};
  if (asker.lof_binds()) {
    const double room =
        asker.problem().lof_max() * (1 - kPlans.lof_aim) - asker.problem().lof(anchor, plausible.slopes);
    for (double& slope : plausible.slopes) slope = -slope;
    plausible.floor = dot(plausible.slopes, anchor.numbers) - room;
    cuts.push_back(&plausible);
  }
  double move = 0;
  for (std::size_t i = 0; i < anchor.numbers.size(); ++i)
    move = std::max(move, domain.axes[i].length(anchor.numbers[i]));

  Point step;
  for (const double trust : kPlans.trust) {
    for (const double aim : kPlans.aims) {
      accepted.floor = dot(accepted.slopes, anchor.numbers) - survey.lead() + aim * asker.deficit();
      const double radius = trust < kInfinity ? trust * move : kInfinity;
      if (!asker.projector().project({.near = anchor, .cuts = cuts, .radius = radius, .on_grid = true}, step)) break;
      asker.propose(step);
      if (aim == kPlans.aims.front()) propose_ray(asker, step);
    }
  }
}

}  // namespace elsewise
