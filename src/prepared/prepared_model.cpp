#include "prepared/prepared_model.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <numeric>
#include <utility>

#include "numeric/cores.h"

namespace elsewise {
namespace {

/// Rows that one task scores: enough to pay for its Scorer.
constexpr std::size_t kRowsPerTask = 2048;

}  // namespace

PreparedModel::PreparedModel(std::shared_ptr<const Model> model, const Space& space, const Dataset& data,
                             std::vector<std::size_t> places)
    : source(std::move(model)),
      columns(std::move(places)),
      metadata(source->metadata()),
      attached(source->attach(space, data, {}, columns)),
      space_(space),
      data_(data) {}

std::shared_ptr<PreparedModel> PreparedModel::on(const Space& space) const {
  auto other = std::make_shared<PreparedModel>(source, space, data_, columns);
  other->metadata = metadata;
  return other;
}

std::shared_ptr<const AttachedModel> PreparedModel::without(std::span<const std::size_t> missing) const {
  if (missing.empty()) return attached;
  return by_missing_.get(fmt::format("{}", fmt::join(missing, " ")),
                         [&] { return source->attach(space_, data_, missing, columns); });
}

std::shared_ptr<const shapley::ModelInputs> PreparedModel::inputs() const {
  return inputs_.get("", [&] {
    const Binding binding(source->signature(), space_, data_, {}, columns);
    return std::make_shared<shapley::ModelInputs>(*source, *attached, binding);
  });
}

const std::vector<double>& PreparedModel::data_scores(const StopToken& stop) const {
  const std::scoped_lock lock(scores_mutex_);
  if (!data_scores_.empty()) return data_scores_;
  const std::size_t outputs = attached->outputs();
  std::vector<double> scores(data_.size() * outputs);
  const auto score_rows = [&](const tbb::blocked_range<std::size_t>& rows) {
    stop.throw_if_interrupted();
    std::vector<Point> points(rows.size());
    for (std::size_t i = 0; i < points.size(); ++i) data_.copy(rows.begin() + i, points[i]);
    attached->make_scorer()->score(points, std::span(scores).subspan(rows.begin() * outputs));
  };
  // An arena of its own keeps this thread, which holds the lock, from taking up a caller's task that wants it too.
  tbb::task_arena(threads_for(tbb::this_task_arena::max_concurrency())).execute([&] {
    tbb::parallel_for(tbb::blocked_range<std::size_t>(0, data_.size(), kRowsPerTask), score_rows,
                      tbb::simple_partitioner());
  });
  return data_scores_ = std::move(scores);
}

void PreparedModel::keep_accepted(const Target& target, const StopToken& stop, std::vector<std::uint32_t>& rows) const {
  const std::span scores(data_scores(stop));
  const std::size_t outputs = attached->outputs();
  std::erase_if(rows, [&](std::uint32_t row) {
    return !target.clearly_accepts(target.margin(scores.subspan(row * outputs, outputs)),
                                   attached->usual_rounding_error());
  });
}

std::shared_ptr<const AcceptedRows> PreparedModel::accepted_rows(const Target& target, const Options& options) const {
  // A class may itself be named "A or B".
  return accepted_.get(fmt::format("{} {}", target.is_set(), key_of(target.name(), options)), [&] {
    std::vector<std::uint32_t> rows(data_.size());
    std::iota(rows.begin(), rows.end(), 0);
    keep_accepted(target, StopToken(options.interrupt), rows);
    return std::make_shared<AcceptedRows>(space_, data_, std::move(rows));
  });
}

}  // namespace elsewise
