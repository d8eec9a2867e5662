// Bounds on a ReLU network that are linear in the distances along a box's rays, for the 1-norm.
//
// Problem: a point of the box has gone a distance u_r >= 0 along each ray, and these add up to at most `left`. Given
// weights w, find a bound  w . pre-activations <= constant + slopes . u  that holds wherever the ReLUs that were split
// have their phases, and is low at one point, the *aim*.
// Method: back-substitution as in CROWN, with a second upper line for a ReLU. Take the ReLU as on or off, as at the
// apex. What its output then lacks, its *excess*, is at most a convex function of u. The u form a simplex, whose
// corners are the apex and one point on each ray, so the excess is below the plane through its values there. That plane
// is exact at the apex, where a chord is at its worst (Behl et al., 2021). Each ReLU takes the line that is lower at
// the aim.
//
// Guarantee: the bound holds in exact arithmetic, and is raised by the worst case of rounding in double precision.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "methods/bounds/network/ray.h"
#include "model/network/network.h"

namespace elsewise {

/// The points at which a ReLU's pre-activation is at least 0, or else those at which it is at most 0.
struct Phase {
  std::size_t layer;
  std::size_t wire;
  bool is_on;
};

class RayBound {
 public:
  struct Line {
    std::vector<double> slopes;  ///< By ray, for each unit of distance.
    double constant = 0;
    double at_aim = 0;
  };

  /// The network has only ReLUs. Every box lies within the axes.
  RayBound(const Network<double>& network, const Space& space, std::span<const Axis> axes);

  /// The rays must outlive the calls that follow.
  void enclose(const Point& apex, std::span<const Ray> rays, double left, std::span<const Phase> phases);
  /// At a point of the box.
  void aim_at(std::span<const double> numbers);
  /// At the aim, with the phases taken to hold.
  [[nodiscard]] double pre_activation(std::size_t wire) const { return aimed_[wire]; }
  /// The weights are for the neurons of one layer. Those of the last layer are the scores.
  Line bound(std::size_t layer, std::span<const double> weights);
  /// The ReLU whose upper line adds most to the last bound on the scores, at the aim. Nothing unless that is over
  /// `least`.
  [[nodiscard]] std::optional<Phase> loosest_relu(double least) const;

 private:
  enum class Upper { chord, rays };

  void bound_pre_activations(const DenseLayer<double>& layer);
  /// Finds the excesses of a layer's unstable ReLUs, and passes the rows through the layer's activation.
  void relax(std::size_t layer);
  [[nodiscard]] double chord(std::size_t wire, double z) const {
    return high_[wire] * (z - low_[wire]) / (high_[wire] - low_[wire]);
  }
  [[nodiscard]] double by_rays(std::size_t wire, double z) const { return is_on_[wire] * z + aimed_excess_[wire]; }
  /// Runs the network from the aim's inputs. `output` gives that of an unstable ReLU, from its wire and pre-activation.
  template <class Output>
  void run(std::size_t layers, std::span<double> pre_activations, const Output& output);
  /// With the lines as they are. Returns the constant, and leaves coefficients_ on the inputs and on_excesses_.
  double back_substitute(std::size_t layer, std::span<const double> weights);

  const Network<double>& network_;
  std::vector<std::size_t> first_level_;
  AlignedVector<double> slack_;  ///< By wire.

  // Of the box at hand.
  std::span<const Ray> rays_;
  double left_ = 0;
  AlignedVector<double> apex_;  ///< By wire.
  /// A row for each ray. A wire is within  apex + sum_r u_r (middle_r +- spread_r),  and an excess is at most
  /// sum_r u_r excess_r.
  Activations<double> middles_, spreads_, excesses_;
  std::vector<std::vector<std::size_t>> unstable_;  ///< By layer: the wires.
  // By wire.
  AlignedVector<double> low_, high_;
  AlignedVector<double> is_on_;          ///< Throughout, or for an unstable ReLU at the apex.
  AlignedVector<double> is_live_;        ///< 0 for a wire that is 0 throughout.
  AlignedVector<double> rises_, falls_;  ///< Scratch.

  // Of the aim, by wire.
  AlignedVector<double> values_;
  AlignedVector<double> aimed_, relaxed_;  ///< Pre-activations: of the network, and with its lines for its ReLUs.
  AlignedVector<double> aimed_excess_;     ///< The bound on the excess.
  AlignedVector<double> lower_slopes_;
  std::vector<Upper> uppers_;

  // Coefficients by wire: of the last back-substitution, of the best one, and of the best one on the scores.
  AlignedVector<double> coefficients_, on_outputs_, on_excesses_;
  AlignedVector<double> best_on_inputs_, best_on_excesses_;
  AlignedVector<double> scores_on_outputs_;
};

}  // namespace elsewise
