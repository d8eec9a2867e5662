#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "explain/prepared.h"
#include "methods/gradient/grace.h"
#include "methods/shared/proposal.h"
#include "problem/gate.h"
#include "space/row_codec.h"

namespace elsewise {

class Subject;

/// A target, and what its rows share.
struct Wish {
  NamedTarget wanted;
  AcceptedRows accepted;
  const Density* density = nullptr;
  const Fimap* fimap = nullptr;
};

/// One call of an Explainer on some rows. They may be explained from several threads, each with its own Workspace.
class Run {
 public:
  /// Throws InputError for options or columns that do not fit.
  Run(const Prepared& prepared, const PreparedModel& model, const Table& rows, const Options& options);

  [[nodiscard]] Explanation explain(std::size_t row, Workspace& workspace) const;
  /// The same for a row that has been read, and without asking why it has no answer.
  void solve(const Subject& subject, Explanation& result) const;

  [[nodiscard]] const Prepared& prepared() const { return prepared_; }
  [[nodiscard]] const PreparedModel& model() const { return model_; }
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const RowCodec& codec() const { return codec_; }
  [[nodiscard]] const Table& rows() const { return rows_; }
  /// What is wanted of a row with these scores, unless one of the targets is named.
  [[nodiscard]] const Wish& wish(std::span<const double> scores, std::string_view name) const;
  /// The prepared rules, with the options' cap on changes.
  [[nodiscard]] const Rulebook& rulebook() const { return rulebook_; }
  [[nodiscard]] Gate gate(std::size_t row) const { return {prepared_.space, codec_, row}; }

 private:
  [[nodiscard]] const Fimap& train(const Wish& wish) const;
  /// `earlier` counts the options that were found before.
  Proposal propose(Problem& problem, const Wish& wish, std::size_t earlier) const;
  /// Lowers a bound to the nearest value on which the model's conversion is in dispute.
  void stop_at_disputes(const Domain& domain, Proposal& proposal) const;
  void add_ranges(const Problem& problem, Passed& passed) const;
  [[nodiscard]] bool proves() const { return options_.prove || options_.method == Method::mip; }
  void find_answers(Problem& problem, const Subject& subject, Explanation& result) const;

  const Prepared& prepared_;
  const PreparedModel& model_;
  const Table& rows_;
  const Options& options_;
  Rulebook rulebook_;
  RowCodec codec_;
  std::optional<Redundancy> redundancy_;
  std::vector<Wish> wishes_;  ///< One, or for "opposite" one for each class.
};

}  // namespace elsewise
