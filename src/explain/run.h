#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "explain/options_search.h"
#include "explain/prepared.h"
#include "methods/methods.h"
#include "problem/gate.h"
#include "space/row_codec.h"

namespace elsewise {

class Subject;

/// One call of an Explainer on some rows. They may be explained from several threads, each with its own Workspace.
class Run {
 public:
  /// Throws InputError for options or columns that do not fit. `of_originals` takes the other models
  /// themselves, in place of their conversions.
  Run(const Prepared& prepared, const PreparedModel& model, const Table& rows, const Options& options,
      bool of_originals = false);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  [[nodiscard]] Explanation explain(std::size_t row, Workspace& workspace) const;
  /// The same for a row that has been read, and without asking why it has no answer.
  void solve(const Subject& subject, Explanation& result) const;

  [[nodiscard]] const Prepared& prepared() const { return prepared_; }
  [[nodiscard]] const PreparedModel& model() const { return model_; }
  /// In the order of a Panel.
  [[nodiscard]] std::span<const PreparedModel* const> models() const { return models_; }
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const RowCodec& codec() const { return codec_; }
  [[nodiscard]] const Table& rows() const { return rows_; }
  /// What is wanted of a row with these scores, unless one of the targets is named.
  [[nodiscard]] const Decision& decision(std::span<const double> scores, std::string_view name) const;
  /// The prepared rules, with the options' cap on changes.
  [[nodiscard]] const Rulebook& rulebook() const { return rulebook_; }
  [[nodiscard]] Gate gate(std::size_t row) const { return {prepared_.space, codec_, row}; }
  /// A token with the whole of a row's time limit, from now.
  [[nodiscard]] StopToken start_clock() const;

 private:
  /// Also leaves in the last of accepted_ only the rows that all its models accept.
  const Panel& add_panel(const Target& target);
  [[nodiscard]] std::optional<double> time_limit() const;
  [[nodiscard]] const Proposer& method_for(const Target& target) const;
  /// Lowers a bound to the nearest value on which the model's conversion is in dispute.
  void stop_at_disputes(const Domain& domain, Proposal& proposal) const;
  [[nodiscard]] FoundOptions find_answers(Problem& problem, std::size_t row) const;
  /// Gives the answers equal shares of the time that is left, but at least of `seconds`. False if that was too little.
  bool add_ranges(Problem& problem, const StopToken& stop, double seconds, std::span<Passed> answers) const;

  const Prepared& prepared_;
  const PreparedModel& model_;
  std::vector<const PreparedModel*> models_;
  std::set<PreparedModel::Dispute> disputes_;  ///< Of all of them.
  const Table& rows_;
  const Options& options_;
  Rulebook rulebook_;
  RowCodec codec_;
  // One of each, or for "opposite" one for each class.
  std::vector<std::shared_ptr<const AcceptedRows>> accepted_;
  std::deque<Panel> panels_;
  std::deque<Decision> decisions_;
  std::vector<Proposer> methods_;
};

}  // namespace elsewise
