#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "explain/options_search.h"
#include "prepared/prepared.h"
#include "problem/gate.h"
#include "space/features/row_codec.h"

namespace elsewise {

class RowProblems;
class Instance;

/// The default time limit of proofs, which might otherwise never end.
inline constexpr double kProofSeconds = 10;

/// One call of an Explainer on some rows. They may be explained from several threads, each with its own Workspace.
class Run {
 public:
  /// What the rows with one target share.
  struct Aim {
    Rulebook rulebook;
    std::shared_ptr<const AcceptedRows> accepted;
    Decision decision;
    Proposer method{};
  };

  /// Throws InputError for options or columns that do not fit. `of_originals` takes the models themselves, in place
  /// of their conversions.
  Run(const Prepared& prepared, const Table& rows, const Options& options, bool of_originals = false);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  [[nodiscard]] Explanation explain(std::size_t row, Workspace& workspace) const;
  /// The same for a row that has been read, and without asking why it has no answer. `stop` is from start_clock().
  void solve(const Instance& instance, const StopToken& stop, Explanation& result) const;

  [[nodiscard]] const Prepared& prepared() const { return prepared_; }
  /// By member.
  [[nodiscard]] std::span<const PreparedModel* const> models() const { return models_; }
  [[nodiscard]] const PreparedModel& model() const { return *models_.front(); }
  [[nodiscard]] bool is_conversion(std::size_t member) const {
    return models_[member] != &prepared_.members[member].itself();
  }
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const RowCodec& codec() const { return codec_; }
  [[nodiscard]] const Table& rows() const { return rows_; }
  /// That of a row with these scores, unless one of the targets is named.
  [[nodiscard]] const Aim& aim(std::span<const double> scores, std::string_view name) const;
  [[nodiscard]] Gate gate(std::size_t row) const { return {prepared_.space, codec_, row}; }
  /// A token with the whole of a row's time limit, from now.
  [[nodiscard]] StopToken start_clock() const;

  /// For a proof: gives each conversion its original as the Arbiter, on a row that lacks these features.
  void appoint_arbiters(Problem& problem, std::span<const std::size_t> missing) const;
  /// Lowers a bound to the nearest value on which a conversion is in dispute.
  void limit_by_disputes(const Domain& domain, Proposal& proposal) const;

 private:
  void add_aim(const Target& target);
  [[nodiscard]] std::optional<double> time_limit() const;
  /// Gives the answers equal shares of the time that is left, but at least of `seconds`. False if that was too little.
  bool add_ranges(RowProblems& problems, const StopToken& stop, double seconds, std::span<Passed> answers) const;

  const Prepared& prepared_;
  std::vector<const PreparedModel*> models_;
  std::set<std::pair<std::size_t, double>> disputes_;  ///< Of all of them.
  const Table& rows_;
  const Options& options_;
  RowCodec codec_;
  std::deque<Aim> aims_;  ///< One, or for "opposite" one for each class.
};

}  // namespace elsewise
