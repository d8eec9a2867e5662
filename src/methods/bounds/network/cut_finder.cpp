#include "methods/bounds/network/cut_finder.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "methods/bounds/network/tuning.h"

namespace elsewise {

bool CutFinder::suits(const Problem& problem) {
  const AttachedModel& model = problem.decision().model;
  const auto* network =
      model.parts().size() == 1 ? dynamic_cast<const AttachedNetwork*>(&*model.parts().front()) : nullptr;
  return network != nullptr && model.head().is_linear() && ConvexBound::suits(*network) &&
         problem.domain().derived.empty();
}

const AttachedNetwork& CutFinder::network_of(const Problem& problem) {
  return dynamic_cast<const AttachedNetwork&>(*problem.decision().model.parts().front());
}

CutFinder::CutFinder(const Problem& problem, const BoxLimits& limits, std::vector<LinearForm> margins)
    : network_(network_of(problem)), space_(problem.decision().space), limits_(limits), margins_(std::move(margins)) {}

bool CutFinder::serves(const Box& box, double radius) const {
  const std::size_t free = box.free_sides();
  if (free <= kNetworkBound.few_numbers) return false;
  if (most_moving(limits_, box) < kNetworkBound.few_numbers) return true;
  const Domain& domain = limits_.domain();
  if (domain.norm != Norm::one || radius == kInfinity) return false;
  Point apex;
  limits_.nearest(box, apex);
  const double left = radius - domain.distance(apex).value;
  double reach = 0;
  for (std::size_t i = 0; i < box.sides.size(); ++i) {
    const Axis& axis = domain.axes[i];
    const double farthest = std::max(axis.length(box.sides[i].low), axis.length(box.sides[i].high));
    reach += std::min(left, farthest - axis.length(apex.numbers[i]));
  }
  return reach >= kNetworkBound.least_reach * static_cast<double>(free) * left;
}

double CutFinder::Search::clear() const {
  if (above.value == kInfinity) return below.move;
  return below.move + std::max(0.0, above.move - below.move) * below.value / (below.value - above.value);
}

void CutFinder::aim_rays(const Box& box, const Point& apex, double radius) {
  const Domain& domain = limits_.domain();
  // Outside the 1-norm, each moving number may take about the whole radius.
  const double left = domain.norm == Norm::one ? radius - domain.distance(apex).value
                                               : radius * static_cast<double>(most_moving(limits_, box));
  searches_.clear();
  for (const Ray& ray : rays_of(limits_, box, apex)) {
    const double longest =
        std::min(kNetworkBound.longest_of_radius * left / ray.rate, kNetworkBound.longest_of_side * ray.reach);
    const double guess = box.clear_moves ? (*box.clear_moves)[ray.place()] : 0;
    searches_.push_back({ray, longest, std::min(longest, guess > 0 ? guess : ray.reach / kNetworkBound.growth)});
  }
}

bool CutFinder::sample_rays() {
  ConvexBound& bound = bound_.value();
  const std::size_t open = std::ranges::count_if(searches_, [](const Search& search) { return search.next > 0; });
  if (open == 0) return false;
  bound.begin(open);
  std::size_t point = 0;
  for (const Search& search : searches_) {
    if (search.next > 0) bound.move(point++, search.ray.number, search.ray.sign * search.next);
  }
  bound.run();
  work_ += kNetworkBound.work_for_wire * network_.fast().wires();
  point = 0;
  for (Search& search : searches_) {
    if (search.next == 0) continue;
    const Search::Sample sample{search.next, bound.at(point++) + margin().offset};
    if (sample.value < 0 && sample.move > search.below.move) search.below = sample;
    if (sample.value >= 0 && sample.move < search.above.move) search.above = sample;
    // Go farther until a sample is not below 0, and then bisect.
    const double next = search.above.move == kInfinity ? std::min(search.longest, kNetworkBound.growth * sample.move)
                                                       : std::sqrt(search.clear() * search.above.move);
    search.next = next > search.clear() ? next : 0;
  }
  return true;
}

std::optional<ConcavityCut> CutFinder::find(const Box& box, double radius) {
  ConvexBound& bound = bound_ ? *bound_ : bound_.emplace(network_, space_);
  work_ += kNetworkBound.work_for_wire * network_.fast().wires();

  // 1. Take the convex bound around the apex.
  Point apex;
  limits_.nearest(box, apex);
  aim_rays(box, apex, radius);
  std::vector<double> extents(box.sides.size());
  for (const Search& search : searches_)
    extents[search.ray.number] = std::max(extents[search.ray.number], search.longest);
  bound.centre_at(apex, extents);

  // 2. Choose the margin that rejects the apex most.
  const auto at_apex = [&](const LinearForm& form) {
    double sum = form.offset;
    for (std::size_t o = 0; o < form.weights.size(); ++o) sum += form.weights[o] * bound.score_at_centre(o);
    return sum;
  };
  margin_ = std::ranges::min_element(margins_, {}, at_apex) - margins_.begin();
  bound.weigh(margin().weights);
  const double value = bound.at_centre() + margin().offset;
  if (!(value < 0)) return std::nullopt;

  // 3. Seek the clear moves. A move counts only by its samples, so a poor guess costs length but not soundness.
  for (Search& search : searches_) search.below = {0, value};
  int rounds = box.clear_moves ? kNetworkBound.rounds : kNetworkBound.first_rounds;
  while (rounds > 0 && sample_rays()) --rounds;

  // 4. On a grid, any clear move makes headway, since peeling starts each part at the next value.
  std::vector<Ray> rays;
  for (const Search& search : searches_) {
    const double clear = rays.emplace_back(search.ray).clear = search.clear();
    const bool has_grid = limits_.domain().axes[search.ray.number].step > 0;
    if (!(clear > (has_grid ? 0 : kNetworkBound.least_headway) * search.longest)) return std::nullopt;
  }
  return ConcavityCut(limits_, box, std::move(rays));
}

}  // namespace elsewise
