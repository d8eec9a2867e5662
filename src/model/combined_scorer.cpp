#include "model/combined_scorer.h"

#include <algorithm>

#include "numeric/vectors.h"

namespace elsewise {
namespace {

class CombinedScorer final : public Scorer {
 public:
  CombinedScorer(std::span<const std::unique_ptr<AttachedPart>> parts, const Head& head) : head_(head) {
    for (const auto& part : parts) parts_.push_back({part->make_scorer(), part->outputs(), {}});
  }

  void score(std::span<const Point> points, std::span<double> outputs) override {
    for (Member& part : parts_) part.scorer->score(points, part.room(points.size()));
    combine(points.size(), outputs);
  }

  std::size_t score_moves(const Point& point, const Moves& moves, std::span<double> outputs) override {
    const std::size_t rows = 1 + moves.values.size();
    std::size_t passes = 0;
    for (Member& part : parts_) passes = std::max(passes, part.scorer->score_moves(point, moves, part.room(rows)));
    combine(rows, outputs);
    return passes;
  }

  std::size_t score_path(std::span<const Point> points, std::span<double> outputs) override {
    std::size_t passes = 0;
    for (Member& part : parts_) passes = std::max(passes, part.scorer->score_path(points, part.room(points.size())));
    combine(points.size(), outputs);
    return passes;
  }

  void gradient(std::span<const double> weights, std::span<double> slopes) override {
    const std::vector<double> on_scores = head_.slopes(values_, weights);
    std::vector<double> own(slopes.size());
    std::ranges::fill(slopes, 0);
    std::size_t first = 0;
    for (Member& part : parts_) {
      part.scorer->gradient(std::span(on_scores).subspan(first, part.outputs), own);
      add_scaled(slopes, 1, own);
      first += part.outputs;
    }
  }

  void score_exactly(const Point& point, std::span<double> outputs) override {
    for (Member& part : parts_) part.scorer->score_exactly(point, part.room(1));
    combine(1, outputs);
  }

  double rounding_error(const Point& point, std::span<const double> exact) override {
    std::vector<Range> ranges;
    for (Member& part : parts_) {
      part.scorer->score_exactly(point, part.room(1));
      // The gate multiplies an error by this, so a jump of the Head counts if it is within that many errors of a score.
      const double reach = kRoundingFactor * part.scorer->rounding_error(point, part.scores);
      for (const double score : part.scores) ranges.push_back({score - reach, score + reach});
    }
    ranges = head_.ranges(ranges);
    double worst = 0;
    for (std::size_t o = 0; o < exact.size(); ++o)
      worst = std::max({worst, exact[o] - ranges[o].low, ranges[o].high - exact[o]});
    return worst / kRoundingFactor;
  }

  bool is_exact_in_float(const Point& point, double output) override {
    return rounding_error(point, {&output, 1}) == 0;
  }

 private:
  struct Member {
    std::unique_ptr<Scorer> scorer;
    std::size_t outputs;
    std::vector<double> scores;

    std::span<double> room(std::size_t rows) {
      scores.resize(rows * outputs);
      return scores;
    }
  };

  /// Last row first, so that values_ ends with the first, whose gradient may be asked for.
  void combine(std::size_t rows, std::span<double> outputs) {
    for (std::size_t row = rows; row-- > 0;) {
      values_.clear();
      for (const Member& part : parts_)
        values_.insert(values_.end(), &part.scores[row * part.outputs],
                       &part.scores[row * part.outputs] + part.outputs);
      head_.apply(values_, outputs.subspan(row * head_.outputs.size()));
    }
  }

  const Head& head_;
  std::vector<Member> parts_;
  std::vector<double> values_;
};

}  // namespace

std::unique_ptr<Scorer> combined_scorer(std::span<const std::unique_ptr<AttachedPart>> parts, const Head& head) {
  return std::make_unique<CombinedScorer>(parts, head);
}

}  // namespace elsewise
