#pragma once

#include <cstddef>
#include <vector>

#include "model/network/network.h"
#include "space/features/point.h"
#include "space/features/space.h"

namespace elsewise {

/// With every ReLU's sign fixed, a network is affine on a polytope. This finds that piece around a point.
class Pieces {
 public:
  /// `network` is an AttachedNetwork's exact one, and has no curves.
  Pieces(const Network<double>& network, const Space& space);

  /// Which units are active at a point. The piece() that follows is this pattern's.
  const std::vector<bool>& pattern(const Point& point);
  /// An affine map of the input wires. Its first outputs are the scores. The others are the polytope's faces: at least
  /// 0 inside, and scaled to a slope of length 1 in the encoded space.
  const DenseLayer<double>& piece();

 private:
  void add_output(std::size_t wire, double sign, bool is_face);

  const Network<double>& network_;
  std::vector<std::size_t> first_level_;
  std::vector<double> steps_;  ///< For each input wire, 1 in the encoded space.
  Activations<double> wires_;  ///< The point, then the point with a step along each input wire.
  std::vector<bool> pattern_;
  DenseLayer<double> piece_;
  std::size_t filled_ = 0;
};

}  // namespace elsewise
