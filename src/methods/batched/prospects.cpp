#include "methods/batched/prospects.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

namespace elsewise {
namespace {

struct ProspectTuning {
  std::size_t kept = 40;
  /// Points are alike within these shares of their moves: to be kept, and to be surveyed.
  double kept_apart = 0.2;
  double visited_apart = 0.4;
  /// In best distances: the price of making up for a whole deficit, and what a surplus of one would save. The first
  /// gains come cheapest, so one is above 1 and the other below.
  double shortfall_price = 1.3;
  double surplus_price = 0.4;
  /// A surplus counts up to this share of the deficit.
  double most_surplus = 0.5;
  /// The price of an LOF of twice the limit.
  double excess_price = 3;
  /// Until there is an answer, distances are measured against this, so that they only settle ties.
  double far = 100;
  /// Under the infinity norm, the weight of the tie-break in a distance.
  double tie_share = 0.2;
};
constexpr ProspectTuning kProspects;

}  // namespace

double Prospects::outlook(const Asker::Sample& sample) {
  const double shortfall = -asker_.lead(sample.ticket) / asker_.deficit();
  if (shortfall >= 1) return kInfinity;
  const auto size = [](const Distance& distance) { return distance.value + kProspects.tie_share * distance.tie; };
  const double best = asker_.best().point() ? size(asker_.best().distance()) : kProspects.far;
  const double price = shortfall > 0 ? kProspects.shortfall_price : kProspects.surplus_price;
  const double excess = asker_.lof_binds() ? std::max(0.0, asker_.excess(sample.ticket, sample.point)) : 0;
  return (best > 0 ? size(sample.distance) / best : 0) + price * std::max(shortfall, -kProspects.most_surplus) +
         kProspects.excess_price * excess;
}

bool Prospects::are_alike(const Point& one, const Point& other, double share) const {
  if (one.levels != other.levels) return false;
  double apart = 0;
  double moves = 0;
  for (std::size_t i = 0; i < domain_.axes.size(); ++i) {
    const Axis& axis = domain_.axes[i];
    apart += std::abs(one.numbers[i] - other.numbers[i]) * axis.least_rate();
    moves += (std::abs(one.numbers[i] - axis.own) + std::abs(other.numbers[i] - axis.own)) * axis.least_rate() / 2;
  }
  return apart <= share * moves;
}

void Prospects::update(std::vector<Asker::Sample> samples) {
  std::ranges::move(kept_, std::back_inserter(samples));
  kept_.clear();
  std::vector<std::pair<double, std::size_t>> ranked;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (!domain_.contains(samples[i].point)) continue;
    if (const double guess = outlook(samples[i]); guess < kInfinity) ranked.emplace_back(guess, i);
  }
  std::ranges::sort(ranked);
  for (const auto& [guess, place] : ranked) {
    Asker::Sample& sample = samples[place];
    const auto is_alike = [&](const auto& kept) { return are_alike(kept.point, sample.point, kProspects.kept_apart); };
    if (std::ranges::none_of(kept_, is_alike)) kept_.push_back(std::move(sample));
    if (kept_.size() == kProspects.kept) return;
  }
}

std::vector<Point> Prospects::points() const {
  std::vector<Point> points;
  if (const auto& best = asker_.best().point()) points.push_back(*best);
  for (const Asker::Sample& sample : kept_) points.push_back(sample.point);
  return points;
}

bool Prospects::visit(const Point& anchor) {
  if (std::ranges::count(visited_, anchor) > 0) return false;
  visited_.push_back(anchor);
  return true;
}

std::optional<Point> Prospects::unvisited() const {
  for (const Asker::Sample& sample : kept_) {
    const auto is_alike = [&](const Point& seen) { return are_alike(seen, sample.point, kProspects.visited_apart); };
    if (std::ranges::none_of(visited_, is_alike)) return sample.point;
  }
  return std::nullopt;
}

}  // namespace elsewise
