#include "explain/prepared.h"

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>

#include "space/columns.h"
#include "space/dropped_columns.h"
#include "space/expression_rules.h"
#include "space/respell.h"
#include "space/rules_text.h"
#include "table/digest.h"
#include "table/origin.h"

namespace elsewise {
namespace {

/// Rows that one task scores: enough to pay for its Scorer.
constexpr std::size_t kRowsPerTask = 2048;
/// Each may be as large as the data.
constexpr std::size_t kKeptTargets = 2;

}  // namespace

Prepared::Prepared(std::shared_ptr<const Model> source, const Table& table, Rules given, const MatrixColumns& columns)
    : rules(respelled(with_true_text(std::move(given)), table.columns())),
      sha256{source->outline().sha256, sha256_of(table), rules.text.empty() ? "" : Digest().add(rules.text).hex()},
      data_rows(table.size()),
      space(make_space(source->signature(),
                       input_columns(source->signature(), table, columns.features, columns.shared_with), table, rules)),
      rulebook(check_rules(without_idle_columns(rules, space.columns), space, table)),
      data(space, table),
      warnings(formula_warnings(rulebook, space, table)),
      model(std::make_unique<PreparedModel>(std::move(source), space, data)) {}

PreparedModel::PreparedModel(std::shared_ptr<const Model> model, const Space& space, const Dataset& data)
    : source(std::move(model)),
      outline(source->outline()),
      bound(source->bind(space, data, {})),
      space_(space),
      data_(data) {}

std::unique_ptr<PreparedModel> PreparedModel::on(const Space& space, const Dataset& data) const {
  auto other = std::make_unique<PreparedModel>(source, space, data);
  other->outline = outline;
  other->usual_size = usual_size;
  other->disputes = disputes;
  return other;
}

const std::vector<double>& PreparedModel::data_scores(const StopToken& stop) const {
  const std::scoped_lock lock(scores_mutex_);
  if (!data_scores_.empty()) return data_scores_;
  const std::size_t outputs = bound->outputs();
  std::vector<double> scores(data_.size() * outputs);
  const auto score_rows = [&](const tbb::blocked_range<std::size_t>& rows) {
    stop.throw_if_interrupted();
    std::vector<Point> points(rows.size());
    for (std::size_t i = 0; i < points.size(); ++i) data_.copy(rows.begin() + i, points[i]);
    bound->make_scorer()->score(points, std::span(scores).subspan(rows.begin() * outputs));
  };
  // Isolation keeps this thread, which holds the lock, from taking up a caller's task that wants it too.
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_for(tbb::blocked_range<std::size_t>(0, data_.size(), kRowsPerTask), score_rows,
                      tbb::simple_partitioner());
  });
  return data_scores_ = std::move(scores);
}

std::shared_ptr<const AcceptedRows> PreparedModel::accepted_rows(const Target& target, const StopToken& stop) const {
  const std::span scores(data_scores(stop));
  const std::scoped_lock lock(accepted_mutex_);
  for (const auto& [known, rows] : accepted_) {
    if (known.accepts_same(target)) return rows;
  }
  const std::size_t outputs = bound->outputs();
  const double needed = target.safe_margin(bound->usual_rounding_error());
  std::vector<std::uint32_t> rows;
  for (std::uint32_t row = 0; row < data_.size(); ++row) {
    const double margin = target.margin(scores.subspan(row * outputs, outputs));
    if (margin >= needed || target.is_on_end(margin)) rows.push_back(row);
  }
  if (accepted_.size() == kKeptTargets) accepted_.pop_front();
  return accepted_.emplace_back(target, std::make_shared<AcceptedRows>(space_, data_, std::move(rows))).second;
}

const Density& Prepared::density(const LofLimit& limit) const {
  if (data.size() < 2) throw InputError("the LOF needs at least two distinct rows of data; or use --lof-max off");
  const std::scoped_lock lock(mutex_);
  if (!index_) index_ = std::make_unique<NeighborIndex>(space, data);
  return densities_.try_emplace({limit.neighbors, limit.norm}, *index_, limit.neighbors, limit.norm).first->second;
}

}  // namespace elsewise
