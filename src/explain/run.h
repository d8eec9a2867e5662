#pragma once

#include <cstddef>
#include <map>
#include <optional>

#include "explain/prepared.h"
#include "methods/proposal.h"
#include "problem/gate.h"
#include "space/row_codec.h"

namespace elsewise {

/// One call of Explainer::explain. Rows may be explained from several threads, each with its own Workspace.
class Run {
 public:
  /// Throws InputError for options or columns that do not fit.
  Run(const Prepared& prepared, const Table& rows, const Options& options);

  [[nodiscard]] Explanation explain(std::size_t row, Workspace& workspace) const;
  /// Fills in what is known of a row before any method runs. Nothing if that settles it.
  std::optional<Problem> pose(std::size_t row, const Rulebook& book, Workspace& workspace, Explanation& result) const;

  [[nodiscard]] const Space& space() const { return prepared_.space; }
  /// The prepared rules, with the options' cap on changes.
  [[nodiscard]] const Rulebook& rulebook() const { return rulebook_; }
  [[nodiscard]] Gate gate(std::size_t row) const { return {prepared_.space, codec_, row}; }

 private:
  [[nodiscard]] Goal make_goal(std::size_t wanted) const;
  Proposal propose(Problem& problem) const;
  void add_ranges(const Problem& problem, Passed& passed) const;
  void solve(Problem& problem, std::size_t row, Explanation& result) const;

  const Prepared& prepared_;
  const Table& rows_;
  const Options& options_;
  Rulebook rulebook_;
  RowCodec codec_;
  std::optional<std::size_t> wanted_;  ///< Nothing for the opposite of each row's class.
  std::map<std::size_t, Goal> goals_;
};

}  // namespace elsewise
