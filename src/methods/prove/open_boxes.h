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
  static constexpr std::size_t kUsualCapacity = std::size_t{512} << 20;

  /// In bytes.
  explicit OpenBoxes(std::size_t capacity) : capacity_(capacity) {}

  void clear() { *this = OpenBoxes(capacity_); }
  [[nodiscard]] bool empty() const { return heap_.empty() && stack_.empty(); }

  [[nodiscard]] std::size_t size() const { return heap_.size() + stack_.size(); }
  [[nodiscard]] bool is_depth_first() const { return !stack_.empty(); }

  /// Those with the least bounds go last, so that depth first they come next.
  void move_to(OpenBoxes& other) {
    std::ranges::sort_heap(heap_, std::greater{}, &Box::bound);
    for (auto* boxes : {&heap_, &stack_}) {
      for (Box& box : *boxes) other.push(std::move(box));
    }
    clear();
  }

  void push(Box box) {
    const std::size_t bytes = bytes_ + box.bytes();
    if (bytes > capacity_) return stack_.push_back(std::move(box));
    bytes_ = bytes;
    heap_.push_back(std::move(box));
    std::ranges::push_heap(heap_, std::greater{}, &Box::bound);
  }

  Box pop() {
    if (stack_.empty()) {
      std::ranges::pop_heap(heap_, std::greater{}, &Box::bound);
      bytes_ -= heap_.back().bytes();
    }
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
  std::size_t capacity_;
  std::size_t bytes_ = 0;  ///< Of the heap's boxes.
  std::vector<Box> heap_;
  std::vector<Box> stack_;
};

}  // namespace elsewise
