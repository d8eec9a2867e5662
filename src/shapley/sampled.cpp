// The players take a reference row's values one after another, and each is credited with the change in score. Each
// order is paired with its reverse, which makes the result exact for sums and for effects of pairs. Every sampled row
// gets several such pairs of its own, so this is sampling in two stages (Cochran, Sampling Techniques, chapter 10).
#include "shapley/sampled.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "numeric/random.h"
#include "numeric/vectors.h"
#include "shapley/game.h"

namespace elsewise::shapley {
namespace {

struct SamplingConstants {
  /// Pairs of orders in all. With fewer, the standard error is itself too uncertain.
  std::size_t pairs = 300;
  /// A larger reference is sampled too.
  std::size_t rows = 512;
  /// Mixes that the model is asked about at once: few calls of a callback, in bounded memory.
  std::size_t mixes = 64;
};
constexpr SamplingConstants kSampling;

/// A small reference is repeated until it fills a block, since a callback costs by the call.
std::vector<Point> sample_of(std::span<const Point> reference) {
  const std::span<const Point> some = reference.first(std::min(reference.size(), kSampling.rows));
  std::vector<Point> rows(some.begin(), some.end());
  while (rows.size() + some.size() <= RowSet::kMostRows) rows.insert(rows.end(), some.begin(), some.end());
  return rows;
}

class Sampler {
 public:
  Sampler(const Question& question, const std::vector<bool>& left_out)
      : question_(question),
        left_out_(left_out),
        model_(question.reference.model()),
        active_(question.players.behind(model_.features())),
        rows_(sample_of(question.reference.rows())),
        pairs_(std::max<std::size_t>(2, (kSampling.pairs + rows_.size() - 1) / rows_.size())),
        random_(question.seed),
        means_(question.players.size(), std::vector<double>(rows_.size())),
        squares_(question.players.size()) {}

  Values run() {
    for (std::size_t b = 0; b < blocks_for(rows_.size()); ++b) {
      const Block block(model_, block_of(rows_, b));
      Game game(model_, question_.players, question_.row, block);
      for (std::size_t pair = 0; pair < pairs_; ++pair) add_pair(game, b * RowSet::kMostRows, pair);
    }
    return estimate();
  }

 private:
  /// One more pair of orders for each row of a block.
  void add_pair(Game& game, std::size_t first_row, std::size_t pair) {
    const std::size_t rows = game.reference().size();
    std::vector<std::vector<std::size_t>> orders(rows, active_);
    for (std::vector<std::size_t>& order : orders) random_.shuffle(std::span(order));
    const std::vector<double> leads = leads_along(game, orders);
    for (std::size_t r = 0; r < rows; ++r) {
      // Before the first step the two coalitions are those of the last step, the other way round.
      double before = -leads[leads.size() - rows + r];
      for (std::size_t step = 0; step < active_.size(); ++step) {
        const double lead = leads[step * rows + r];
        const double credit = (lead - std::exchange(before, lead)) / 2;
        // Welford's update.
        double& mean = means_[orders[r][step]][first_row + r];
        const double deviation = credit - mean;
        mean += deviation / static_cast<double>(pair + 1);
        squares_[orders[r][step]] += deviation * (credit - mean);
      }
    }
  }

  /// By step and row: the score of the players so far, less that of all the others, who start the reverse order.
  /// The players join in their order and then leave in it, so each mix differs from the last by one player in each row.
  [[nodiscard]] std::vector<double> leads_along(Game& game, std::span<const std::vector<std::size_t>> orders) const {
    const std::size_t width = model_.attached().outputs();
    const std::size_t steps = 2 * active_.size();
    std::vector<double> scores;
    std::vector<Mix> mixes;
    Mix so_far(question_.players.size());
    for (std::size_t step = 0; step < steps; ++step) {
      for (std::size_t r = 0; r < orders.size(); ++r) so_far[orders[r][step % active_.size()]].flip(r);
      mixes.push_back(so_far);
      if (mixes.size() < kSampling.mixes && step + 1 < steps) continue;
      question_.stop.throw_if_interrupted();
      const std::vector<double> outputs = game.outputs(mixes, left_out_);
      for (std::size_t at = 0; at < outputs.size(); at += width)
        scores.push_back(question_.score(std::span(outputs).subspan(at, width)));
      mixes.clear();
    }
    const std::size_t half = scores.size() / 2;
    add_scaled(std::span(scores).first(half), -1, std::span(scores).subspan(half));
    scores.resize(half);
    return scores;
  }

  /// Where only some rows were sampled, each player's values are regressed on their rows' totals, whose true mean is
  /// known. The slopes add up to 1, so the values add up to the whole difference.
  [[nodiscard]] Values estimate() const {
    const auto rows = static_cast<double>(rows_.size());
    const auto pairs = static_cast<double>(pairs_);
    const double share = std::min(1.0, rows / static_cast<double>(question_.reference.rows().size()));
    const auto centre = [&](std::vector<double>& values) {
      const double mean = std::accumulate(values.begin(), values.end(), 0.0) / rows;
      for (double& value : values) value -= mean;
      return mean;
    };
    std::vector<double> totals(rows_.size());
    for (const std::vector<double>& own : means_) add_scaled(totals, 1, own);
    const double gap = question_.difference - centre(totals);
    const double spread = dot(totals, totals);
    Values all;
    for (std::size_t player = 0; player < means_.size(); ++player) {
      std::vector<double> own = means_[player];
      const double mean = centre(own);
      const double slope = share < 1 && spread > 0 ? dot(own, totals) / spread : 0;
      add_scaled(own, -slope, totals);
      const double between_rows = dot(own, own) / (rows - 2);
      const double within_rows = squares_[player] / (rows * (pairs - 1));
      all.values.push_back(mean + slope * gap);
      all.errors.push_back(std::sqrt(((1 - share) * between_rows + share * within_rows / pairs) / rows));
    }
    return all;
  }

  const Question& question_;
  const std::vector<bool>& left_out_;
  const ModelInputs& model_;
  std::vector<std::size_t> active_;  ///< The players that the model depends on.
  std::vector<Point> rows_;
  std::size_t pairs_;  ///< For each of those.
  Random random_;
  std::vector<std::vector<double>> means_;  ///< Of the credits, by player and row.
  std::vector<double> squares_;             ///< By player: the sum of the credits' squared deviations from those.
};

}  // namespace

Values sampled_values(const Question& question, const std::vector<bool>& left_out) {
  return Sampler(question, left_out).run();
}

}  // namespace elsewise::shapley
