#include "elsewise/explainer.h"

#include <tbb/enumerable_thread_specific.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "explain/check_options.h"
#include "explain/original.h"
#include "explain/run.h"
#include "explain/subject.h"
#include "methods/mip/mip.h"

namespace elsewise {

std::string_view version() { return ELSEWISE_VERSION; }

Explainer::Explainer(std::shared_ptr<const Model> model, const Table& data, const Rules& rules,
                     const MatrixColumns& columns, std::shared_ptr<const Model> original) {
  if (!model) throw InputError("the model is null");
  auto prepared = std::make_shared<Prepared>(std::move(model), data, rules, columns);
  if (original) adopt_original(*prepared, std::move(original), data);
  prepared_ = std::move(prepared);
}

std::vector<Explanation> Explainer::explain(const Table& rows, const Options& options) const {
  check_options(options, prepared_->model->structure());
  std::vector<Explanation> results(rows.size());
  const int cores = tbb::info::default_concurrency();
  tbb::task_arena(options.threads == 0 ? cores : std::min(options.threads, cores)).execute([&] {
    const Run run(*prepared_, rows, options);
    tbb::enumerable_thread_specific<Workspace> workspaces([&] { return Workspace(*prepared_->bound); });
    std::mutex progress_mutex;
    std::size_t done = 0;
    const auto explain_row = [&](std::size_t row) {
      results[row] = run.explain(row, workspaces.local());
      const std::scoped_lock lock(progress_mutex);
      if (options.progress) options.progress(++done);
    };
    // Rows differ a hundredfold in cost, so each is a task of its own.
    tbb::parallel_for(std::size_t{0}, rows.size(), explain_row, tbb::simple_partitioner());
  });
  if (prepared_->original) confirm_with_original(*prepared_, rows, options, results);
  return results;
}

void Explainer::write_mip(std::ostream& out, MipFormat format, const Table& rows, const Options& options) const {
  check_options(options, prepared_->model->structure());
  require_structure("--write-mip", prepared_->model->structure());
  if (rows.size() == 0) throw InputError("--write-mip: there is no row");
  Workspace workspace(*prepared_->bound);
  const Run run(*prepared_, rows, options);
  Explanation result;
  Subject subject(run, 0, workspace, result);
  auto problem = subject.pose(run.rulebook(), result);
  if (!problem) {
    throw InputError("--write-mip: the first row has no program: " +
                     (result.note.empty() ? "it is accepted as it is" : result.note));
  }
  (format == MipFormat::lp ? write_lp : write_mps)(out, linear_model(*problem));
}

Description Explainer::describe() const {
  const Space& space = prepared_->space;
  const Outline& outline = prepared_->model->outline();
  Description description{
      {},
      stated_output(*prepared_->model) == ModelOutput::value ? std::vector<std::string>() : outline.classes,
      prepared_->model->describe(),
      prepared_->data_rows,
      prepared_->data.size(),
      prepared_->rules,
      space.columns};
  for (const std::size_t feature : space.display_order()) {
    if (feature < space.numbers.size()) {
      const Number& number = space.numbers[feature];
      description.features.push_back(
          {number.name, number.whole ? FeatureType::whole : FeatureType::number, number.low, number.high, {}});
    } else {
      const Category& category = space.categories[feature - space.numbers.size()];
      description.features.push_back({category.name, FeatureType::category, 0, 0, category.names});
    }
  }
  return description;
}

}  // namespace elsewise
