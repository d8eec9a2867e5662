#include "methods/prove/ranges.h"

#include <algorithm>
#include <cmath>

#include "model/enclosure.h"

namespace elsewise {
namespace {

/// Boxes bounded for one attempt to widen, and for the whole answer.
constexpr int kBoxesForSlab = 40;
constexpr int kBoxesForAnswer = 1500;
/// Each side starts with a step of this share of its axis, and stops when a step of the second share fails.
constexpr double kFirstStep = 1.0 / 16;
constexpr double kLeastStep = 1.0 / 512;

class BoxGrower {
 public:
  BoxGrower(const Problem& problem, const Point& answer)
      : problem_(problem),
        answer_(answer),
        enclosure_(problem.goal().model, problem.goal().space),
        margins_(problem.goal().target.linear_margins(problem.goal().model.outputs())),
        box_(problem.domain().axes) {}

  std::vector<Axis> grow() {
    struct Side {
      std::size_t number;
      double sign;
      double step;
    };
    // Away from the row first: towards it, the boundary is near.
    std::vector<Side> outwards;
    std::vector<Side> inwards;
    for (std::size_t i = 0; i < box_.size(); ++i) {
      Axis& axis = box_[i];
      const double step = std::max(axis.step, kFirstStep * (axis.high - axis.low));
      axis.low = axis.high = answer_.numbers[i];
      if (axis.low == axis.own) continue;
      outwards.push_back({i, axis.low > axis.own ? 1.0 : -1.0, step});
      inwards.push_back({i, -outwards.back().sign, step});
    }
    for (auto* sides : {&outwards, &inwards}) {
      while (!sides->empty() && boxes_left_ > 0) {
        for (Side& side : *sides) side.step = widen(side.number, side.sign, side.step);
        std::erase_if(*sides, [](const Side& side) { return side.step == 0; });
      }
    }
    return std::move(box_);
  }

 private:
  /// Tries one step on one side. Returns the step to try next, or 0.
  double widen(std::size_t i, double sign, double step) {
    const Axis& whole = problem_.domain().axes[i];
    const double end = sign > 0 ? box_[i].high : box_[i].low;
    const double least = std::max(whole.step, kLeastStep * (whole.high - whole.low));
    double next = end + sign * step;
    if (whole.step == 0 && least > 0)
      next = round_to_places(next, std::max(0, 1 - static_cast<int>(std::floor(std::log10(least)))));
    next = std::clamp(whole.tidy(whole.snap(next)), whole.low, whole.high);
    if (sign * (next - end) <= 0) return 0;

    std::vector<Axis> slab = box_;
    slab[i].low = std::min(end, next);
    slab[i].high = std::max(end, next);
    int boxes = kBoxesForSlab;
    const bool accepted = obeys_rules(slab, i) && is_accepted(slab, boxes);
    boxes_left_ -= 1 + kBoxesForSlab - boxes;
    if (accepted) (sign > 0 ? box_[i].high : box_[i].low) = next;
    if (accepted) return 2 * step;
    return step > least ? std::max(least, std::min(step, std::abs(next - end)) / 4) : 0;
  }

  [[nodiscard]] bool obeys_rules(const std::vector<Axis>& slab, std::size_t i) const {
    const auto is_inside = [&](double code) { return code >= slab[i].low && code <= slab[i].high; };
    if (std::ranges::any_of(slab[i].codes, is_inside)) return false;
    std::vector<double> corner(slab.size());
    for (const LinearLimit& link : problem_.domain().links) {
      for (const double sign : {1.0, -1.0}) {
        for (std::size_t j = 0; j < slab.size(); ++j)
          corner[j] = sign * link.factors[j] > 0 ? slab[j].high : slab[j].low;
        if (!link.holds(corner)) return false;
      }
    }
    return true;
  }

  /// A lower bound on the margin over a box.
  double least_margin(const std::vector<Axis>& box) {
    enclosure_.enclose({box, answer_.levels, {}});
    // Scores that give each class its least lead over the box give the least margin.
    std::vector<double> scores(margins_.front().weights.size());
    for (const auto& margin : margins_) {
      std::vector<double> negated = margin.weights;
      for (double& weight : negated) weight = -weight;
      enclosure_.bound(negated, 2, bound_);
      const auto rival = std::ranges::min_element(margin.weights);
      scores[rival - margin.weights.begin()] = -bound_.most / *rival;
    }
    return problem_.goal().target.margin(scores);
  }

  bool is_accepted(std::vector<Axis> box, int& boxes_left) {
    if (boxes_left-- <= 0) return false;
    // Half of what methods aim at is what the gate asks for.
    if (least_margin(box) >= problem_.needed_margin() / 2) return true;
    std::vector<double> shares(box.size());
    enclosure_.looseness(shares);
    const auto i = static_cast<std::size_t>(std::ranges::max_element(shares) - shares.begin());
    if (shares[i] <= 0) return false;
    std::vector<Axis> other = box;
    box[i].high = other[i].low = (box[i].low + box[i].high) / 2;
    return is_accepted(std::move(box), boxes_left) && is_accepted(std::move(other), boxes_left);
  }

  const Problem& problem_;
  const Point& answer_;
  Enclosure<double> enclosure_;
  std::vector<Target::LinearMargin> margins_;
  LinearBound bound_;
  std::vector<Axis> box_;
  int boxes_left_ = kBoxesForAnswer;
};

}  // namespace

std::vector<Axis> accepted_box(const Problem& problem, const Point& answer) {
  return BoxGrower(problem, answer).grow();
}

}  // namespace elsewise
