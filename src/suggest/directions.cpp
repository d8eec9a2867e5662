// The way in which each number mostly helps: sampled rows take another row's value of it, and the model scores them.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/scorer.h"
#include "space/features/row_codec.h"
#include "suggest/finders.h"

namespace elsewise::suggest {
namespace {

struct TrialLimits {
  /// Trials in all, and for each number at least and at most.
  static constexpr std::size_t kTrials = 20'000;
  static constexpr std::size_t kLeastRows = 50;
  static constexpr std::size_t kMostRows = 400;
  /// The cells of one batch, which bounds its memory. Up to 100 features, all trials are one batch.
  static constexpr std::size_t kBatchCells = 2'100'000;
  /// The share of the trials with an effect that must agree.
  static constexpr double kMajority = 2.0 / 3;
  /// And by how many standard deviations they must beat a fair coin.
  static constexpr double kDeviations = 3;
};

class Trials {
 public:
  Trials(const Survey& survey, std::span<const Formula> formulas, const BoundModel& model, const Target& target)
      : survey_(survey),
        formulas_(formulas),
        target_(target),
        scorer_(model.make_scorer()),
        outputs_(model.outputs()),
        votes_(survey.columns.size()) {}

  struct Votes {
    std::size_t up = 0;
    std::size_t down = 0;
  };

  /// Adds a row, and for each free number the same row with another value of it. `rows` may give that value.
  void add(const Point& own, std::span<const std::size_t> rows, std::size_t at) {
    const std::size_t base = points_.size();
    points_.push_back(own);
    for (std::size_t c = 0; c < survey_.columns.size(); ++c) {
      const Column& column = survey_.columns[c];
      if (!column.is_free() || !column.is_ordinary(rows[at])) continue;
      const double value = other_value(column, rows, at);
      Point moved = own;
      if (!move(moved, c, value)) continue;
      moves_.push_back({c, base, points_.size(), value > column.cells[rows[at]]});
      points_.push_back(std::move(moved));
    }
    if (points_.size() * survey_.space.size() >= TrialLimits::kBatchCells) score();
  }

  /// By column.
  const std::vector<Votes>& finish() {
    if (!points_.empty()) score();
    return votes_;
  }

 private:
  struct Move {
    std::size_t column;
    std::size_t from;
    std::size_t to;
    bool rises;
  };

  /// The next row's that differs. A free column has one.
  static double other_value(const Column& column, std::span<const std::size_t> rows, std::size_t at) {
    for (std::size_t next = at + 1;; ++next) {
      const std::size_t row = rows[next % rows.size()];
      if (column.is_ordinary(row) && column.cells[row] != column.cells[rows[at]]) return column.cells[row];
    }
  }

  /// Derived numbers follow. False if one is then undefined, or too far out to be scored.
  bool move(Point& point, std::size_t column, double value) const {
    const auto number = [&](std::size_t c) { return survey_.columns[c].number.value_or(0); };
    point.numbers[number(column)] = value;
    std::vector<std::size_t> changed{column};
    for (const auto& [derived, shape, a, b] : formulas_) {
      if (std::ranges::count(changed, a) + std::ranges::count(changed, b) == 0) continue;
      const double result = shape->value(point.numbers[number(a)], point.numbers[number(b)]);
      const Range scored = survey_.space.numbers[number(derived)].scored();
      if (std::isnan(result) || result < scored.low || result > scored.high) return false;
      point.numbers[number(derived)] = result;
      changed.push_back(derived);
    }
    return true;
  }

  void score() {
    std::vector<double> scores(points_.size() * outputs_);
    scorer_->score(points_, scores);
    const auto lead = [&](std::size_t point) {
      return target_.lead(std::span(scores).subspan(point * outputs_, outputs_), {});
    };
    for (const auto& [column, from, to, rises] : moves_) {
      const double gain = (lead(to) - lead(from)) * (rises ? 1 : -1);
      votes_[column].up += gain > 0 ? 1 : 0;
      votes_[column].down += gain < 0 ? 1 : 0;
    }
    points_.clear();
    moves_.clear();
  }

  const Survey& survey_;
  std::span<const Formula> formulas_;
  const Target& target_;
  std::unique_ptr<Scorer> scorer_;
  std::size_t outputs_;
  std::vector<Point> points_;
  std::vector<Move> moves_;
  std::vector<Votes> votes_;
};

}  // namespace

void find_directions(Survey& survey, std::span<const Formula> formulas, const BoundModel& model, const Dataset& data,
                     const Target& target) {
  // Complete rows come first, since a median in place of a missing cell may make a row that no one has.
  std::vector<std::size_t> rows(survey.rows);
  std::iota(rows.begin(), rows.end(), 0);
  std::stable_partition(rows.begin(), rows.end(), [&](std::size_t row) { return survey.is_complete[row]; });

  Trials trials(survey, formulas, model, target);
  const std::size_t wanted =
      std::clamp(TrialLimits::kTrials / survey.space.size(), TrialLimits::kLeastRows, TrialLimits::kMostRows);
  const RowCodec codec(survey.space, survey.table);
  for (std::size_t at = 0; at < std::min(wanted, rows.size()); ++at) {
    RowCodec::Reading reading = codec.read(survey.table_rows[rows[at]]);
    data.fill(reading.point, reading.missing);
    trials.add(reading.point, rows, at);
  }
  const std::vector<Trials::Votes>& votes = trials.finish();
  for (std::size_t c = 0; c < votes.size(); ++c) {
    const auto [up, down] = votes[c];
    const auto all = static_cast<double>(up + down);
    const auto most = static_cast<double>(std::max(up, down));
    if (most < TrialLimits::kMajority * all || 2 * most - all <= TrialLimits::kDeviations * std::sqrt(all)) continue;
    const std::string evidence =
        fmt::format("A {} value favours the target {} in {} of {} trials that moved the score.",
                    up > down ? "higher" : "lower", target.name(), most, all);
    survey.propose(survey.columns[c], "direction", evidence).direction = up > down ? Direction::up : Direction::down;
  }
}

}  // namespace elsewise::suggest
