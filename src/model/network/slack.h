// What the float32 bounds on a network allow for rounding. Soundness needs these.
#pragma once

namespace elsewise {

struct NetworkSlack {
  /// The slack on a bound is this many roundings of the size of its terms and, in float32, this many times the model's
  /// usual rounding error. A worst-case analysis would give 0.1 or more, and prove nothing; tests compare with double.
  double roundings = 16;
  double usual_errors = 16;
  /// The same for a unit's range, and for what cancels in a layer of the backward pass.
  float range_roundings = 2;
  /// A unit whose terms nearly cancel passes this share of their size on, since its rounding error follows them.
  float carried_share = 0.125;
};
inline constexpr NetworkSlack kNetworkSlack;

}  // namespace elsewise
