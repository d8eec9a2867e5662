#pragma once

#include <optional>
#include <span>
#include <vector>

#include "space/features/point.h"

namespace elsewise {

/// Says whether the models accept the box beyond a point. That takes their bounds, so a layer above provides it.
class OvershootJudge {
 public:
  struct Verdict {
    bool is_accepted = false;
    /// A point of the box that a model is known to reject. With neither, the box is in doubt.
    std::optional<Point> rejected{};
  };

  virtual ~OvershootJudge() = default;

  /// One for each point, whatever the others are. A callback is asked once for them all.
  virtual std::vector<Verdict> judge(std::span<const Point> points) = 0;
};

}  // namespace elsewise
