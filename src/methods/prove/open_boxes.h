#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

#include "methods/boxes/box.h"

namespace elsewise {

/// The boxes that a proof has yet to look at, least bound first. Past its capacity, new ones are searched depth first,
/// so that memory stays bounded.
class OpenBoxes {
 public:
  void set_capacity(std::size_t capacity) { capacity_ = capacity; }
  [[nodiscard]] bool empty() const { return heap_.empty() && stack_.empty(); }

  void push(Box box) {
    if (heap_.size() >= capacity_) return stack_.push_back(std::move(box));
    heap_.push_back(std::move(box));
    std::ranges::push_heap(heap_, std::greater{}, &Box::bound);
  }

  Box pop() {
    if (stack_.empty()) std::ranges::pop_heap(heap_, std::greater{}, &Box::bound);
    auto& from = stack_.empty() ? heap_ : stack_;
    Box box = std::move(from.back());
    from.pop_back();
    return box;
  }

  [[nodiscard]] double least_bound(double at_most) const {
    for (const auto* boxes : {&heap_, &stack_}) {
      for (const Box& box : *boxes) at_most = std::min(at_most, box.bound);
    }
    return at_most;
  }

 private:
  std::size_t capacity_ = 200'000;
  std::vector<Box> heap_;
  std::vector<Box> stack_;
};

}  // namespace elsewise
