#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "density/density.h"
#include "elsewise/explainer.h"
#include "methods/fimap/fimap.h"
#include "model/model.h"
#include "space/rulebook.h"

namespace elsewise {

/// What an Explainer works out once, from its model, data and rules. Its parts refer to each other.
class Prepared {
 public:
  Prepared(std::shared_ptr<const Model> source, const Table& table, Rules given, const MatrixColumns& columns);
  /// The same with more levels, which come after each category's own.
  Prepared(const Prepared& base, Space wider);
  Prepared(const Prepared&) = delete;
  Prepared& operator=(const Prepared&) = delete;

  /// The fast scores of every row of the data, computed on first use.
  const std::vector<double>& data_scores() const;
  /// Kept from one call to the next, with what it has cached.
  const Density& density(const LofLimit& limit) const;

  /// The one for this `key`, which is trained on first use.
  const Fimap& fimap(const std::string& key, const Goal& goal, const Fimap::Lesson& lesson) const;

  std::shared_ptr<const Model> model;
  Rules rules;
  Hashes sha256;
  std::size_t data_rows;
  Space space;
  Rulebook rulebook;
  Dataset data;
  std::unique_ptr<BoundModel> bound;
  std::shared_ptr<const Model> original;  ///< Null unless `model` is a conversion.

 private:
  mutable std::mutex mutex_;
  mutable std::vector<double> data_scores_;
  mutable std::unique_ptr<NeighborIndex> index_;
  mutable std::map<std::pair<int, Norm>, Density> densities_;
  mutable std::mutex training_mutex_;
  mutable std::map<std::string, Fimap> trained_;
};

}  // namespace elsewise
