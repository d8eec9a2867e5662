#pragma once

#include <cstddef>
#include <string>

#include "methods/shared/proposal.h"
#include "space/features/space.h"

namespace elsewise {

/// How the work on one row's Problem ended. Its stop reason and its note both come from this.
struct RunEnd {
  Ending ending;
  std::size_t wanted = 1;  ///< Options: asked for, found, and proved optimal.
  std::size_t found = 0;
  std::size_t optimal = 0;
  bool has_no_more = false;  ///< Proved: no further option exists.
  bool has_lof_limit = false;
  bool was_search_cut_short = false;
  bool has_untried_fills = false;
  bool were_ranges_cut_short = false;
  std::string by_models{};  ///< With several models, such as: by the model "fraud". It starts with a space.

  [[nodiscard]] StopReason reason() const;
  /// Why there are fewer options than were asked for, or less was proved. Empty if there is nothing to say.
  [[nodiscard]] std::string note(const Space& space, Spelling spelling) const;
};

}  // namespace elsewise
