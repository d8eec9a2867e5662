#include "problem/derived_scorer.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "space/domain/rule_extent.h"

namespace elsewise {
namespace {

class DerivedScorer final : public Scorer {
 public:
  DerivedScorer(Scorer& model, std::size_t outputs, const Domain& domain)
      : model_(model), outputs_(outputs), domain_(domain), rules_(domain_), is_tied_(domain.features()) {
    for (const Derived& derived : domain.derived) {
      is_tied_[derived.number] = true;
      for (const std::size_t i : derived.formula->inputs.numbers) is_tied_[i] = true;
      for (const std::size_t c : derived.formula->inputs.categories) is_tied_[domain.axes.size() + c] = true;
    }
  }

  void score(std::span<const Point> points, std::span<double> scores) override {
    points_.resize(std::max(points_.size(), points.size()));
    for (std::size_t p = 0; p < points.size(); ++p) domain_.complete(points_[p] = points[p]);
    model_.score(std::span(points_).first(points.size()), scores);
  }

  /// The model has a fast way for moves of one number alone. Those of a parent take derived numbers along, on paths.
  std::size_t score_moves(const Point& point, const Moves& moves, std::span<double> scores) override {
    lone_.values.clear();
    lone_.first.resize(1);
    std::size_t whole = 0;
    for (std::size_t feature = 0; feature < is_tied_.size(); ++feature) {
      for (const double value : moves.of(feature)) {
        if (!is_tied_[feature]) {
          lone_.values.push_back(value);
          continue;
        }
        points_.resize(std::max(points_.size(), whole + 1));
        (points_[whole] = point).set(feature, value);
        domain_.complete(points_[whole++]);
      }
      lone_.first.push_back(lone_.values.size());
    }
    scores_.resize((1 + moves.values.size()) * outputs_);
    auto lone = std::span(scores_).first((1 + lone_.values.size()) * outputs_);
    auto tied = std::span(scores_).subspan(lone.size());
    std::size_t passes = model_.score_moves(completed(point), lone_, lone);
    for (std::size_t first = 0; first < whole;) {
      const auto path = first_path(std::span(points_).subspan(first, whole - first));
      passes += model_.score_path(path, tied.subspan(first * outputs_, path.size() * outputs_));
      first += path.size();
    }

    const auto hand_over = [&](std::span<double>& from, std::size_t rows) {
      std::ranges::copy(from.first(rows * outputs_), scores.begin());
      from = from.subspan(rows * outputs_);
      scores = scores.subspan(rows * outputs_);
    };
    hand_over(lone, 1);
    for (std::size_t feature = 0; feature < is_tied_.size(); ++feature)
      hand_over(is_tied_[feature] ? tied : lone, moves.of(feature).size());
    return passes;
  }

  void gradient(std::span<const double> weights, std::span<double> slopes) override {
    model_.gradient(weights, slopes);
    rules_.set(points_.front());
    rules_.chain(slopes);
  }

  void score_exactly(const Point& point, std::span<double> scores) override {
    model_.score_exactly(completed(point), scores);
  }
  double rounding_error(const Point& point, std::span<const double> exact) override {
    return model_.rounding_error(completed(point), exact);
  }
  bool is_exact_in_float(const Point& point, double score) override {
    return model_.is_exact_in_float(completed(point), score);
  }

 private:
  /// The first points, as far as they make a path for score_path. Only named features differ among them.
  std::span<const Point> first_path(std::span<const Point> points) {
    directions_.assign(domain_.named.numbers.size(), 0);
    for (std::size_t p = 1; p < points.size(); ++p) {
      for (std::size_t k = 0; k < directions_.size(); ++k) {
        const std::size_t i = domain_.named.numbers[k];
        const double move = points[p].numbers[i] - points[p - 1].numbers[i];
        if (move * directions_[k] < 0) return points.first(p);
        if (move != 0) directions_[k] = std::copysign(1.0, move);
      }
      const auto stays = [&](std::size_t c) { return points[p].levels[c] == points[0].levels[c]; };
      if (!std::ranges::all_of(domain_.named.categories, stays)) return points.first(p);
    }
    return points;
  }

  const Point& completed(const Point& point) {
    domain_.complete(one_ = point);
    return one_;
  }

  Scorer& model_;
  std::size_t outputs_;
  Domain domain_;
  RuleExtent rules_;
  std::vector<bool> is_tied_;  ///< By feature: it is derived, or a parent.
  std::vector<Point> points_;
  Point one_;
  Moves lone_;
  std::vector<double> directions_;  ///< By named number, along a path.
  std::vector<double> scores_;
};

}  // namespace

std::unique_ptr<Scorer> with_derived_numbers(Scorer& model, std::size_t outputs, const Domain& domain) {
  return std::make_unique<DerivedScorer>(model, outputs, domain);
}

}  // namespace elsewise
