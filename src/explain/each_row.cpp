#include "explain/each_row.h"

#include <tbb/enumerable_thread_specific.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <mutex>

#include "explain/validate_options.h"

namespace elsewise {

void for_each_row(const Prepared& prepared, const Table& rows, const Options& options,
                  const std::function<void(const Run&, std::size_t, Workspace&)>& visit) {
  validate_options(options, prepared.model->structure());
  const int cores = tbb::info::default_concurrency();
  tbb::task_arena(options.threads == 0 ? cores : std::min(options.threads, cores)).execute([&] {
    const Run run(prepared, rows, options);
    tbb::enumerable_thread_specific<Workspace> workspaces([&] { return Workspace(*prepared.bound); });
    std::mutex progress_mutex;
    std::size_t done = 0;
    const auto visit_row = [&](std::size_t row) {
      visit(run, row, workspaces.local());
      const std::scoped_lock lock(progress_mutex);
      if (options.progress) options.progress(++done);
    };
    // Rows differ a hundredfold in cost, so each is a task of its own.
    tbb::parallel_for(std::size_t{0}, rows.size(), visit_row, tbb::simple_partitioner());
  });
}

}  // namespace elsewise
