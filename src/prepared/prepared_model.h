#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "methods/methods.h"
#include "prepared/recent_values.h"
#include "shapley/reference_rows.h"

namespace elsewise {

/// A model on an Explainer's features, with what is worked out from it on first use.
class PreparedModel {
 public:
  PreparedModel(std::shared_ptr<const Model> model, const Space& space, const Dataset& data,
                std::vector<std::size_t> places);

  /// The same on a Space with more levels.
  [[nodiscard]] std::shared_ptr<PreparedModel> on(const Space& space) const;
  /// For a row that lacks some features, or none. The last few are kept, since many rows lack the same.
  [[nodiscard]] std::shared_ptr<const AttachedModel> without(std::span<const std::size_t> missing) const;
  /// As reasons take it.
  [[nodiscard]] std::shared_ptr<const shapley::ModelInputs> inputs() const;
  /// Its outputs, without that for the predicted class.
  [[nodiscard]] std::size_t score_count() const { return attached->outputs() - (metadata.ends_with_class ? 1 : 0); }
  [[nodiscard]] std::vector<Target> targets(const Options& options) const {
    return read_targets(metadata, attached->outputs(), options);
  }

  /// The fast scores of every row of the data. Throws Interrupted.
  const std::vector<double>& data_scores(const StopToken& stop) const;
  /// Drops the rows of the data that it does not accept.
  void keep_accepted(const Target& target, const StopToken& stop, std::vector<std::uint32_t>& rows) const;
  /// For one of its targets().
  std::shared_ptr<const AcceptedRows> accepted_rows(const Target& target, const Options& options) const;

  std::shared_ptr<const Model> source;
  std::vector<std::size_t> columns;  ///< By input: the Space's column that feeds it.
  Metadata metadata;                 ///< The source's, but a conversion has its original's cut-off.
  std::shared_ptr<const AttachedModel> attached;
  mutable MethodCache method_cache;
  mutable RecentValues<shapley::ReferenceRows> references;

 private:
  const Space& space_;
  const Dataset& data_;
  mutable std::mutex scores_mutex_;
  mutable std::vector<double> data_scores_;
  mutable RecentValues<AcceptedRows, 2> accepted_;  ///< Each may be as large as the data.
  mutable RecentValues<AttachedModel> by_missing_;
  mutable RecentValues<shapley::ModelInputs> inputs_;
};

}  // namespace elsewise
