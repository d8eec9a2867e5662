#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "model/part.h"
#include "model/trees/leaf_memory.h"

namespace elsewise {

class BoundTrees final : public BoundPart {
 public:
  BoundTrees(Trees trees, const Dataset& data);

  [[nodiscard]] const Trees& trees() const { return trees_; }

  [[nodiscard]] std::size_t outputs() const override { return trees_.outputs(); }
  [[nodiscard]] std::unique_ptr<Scorer> make_scorer() const override;
  [[nodiscard]] double usual_rounding_error() const override { return rounding_error_; }
  [[nodiscard]] const Cuts* cuts() const override { return &trees_; }
  [[nodiscard]] std::vector<Point> beside_cuts(const Space& space, const Dataset& data) const override;

 private:
  Trees trees_;
  TreeIndex index_;
  double rounding_error_ = 0;
};

}  // namespace elsewise
