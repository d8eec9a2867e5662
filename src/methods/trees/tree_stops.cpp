#include "methods/trees/tree_stops.h"

#include <algorithm>
#include <utility>

namespace elsewise {
namespace {

/// A scan costs about as much as this many passes.
constexpr std::size_t kScanWork = 6;

}  // namespace

TreeStops::TreeStops(Problem& problem, const Cells& cells)
    : Stops(problem), trees_(cells.trees()), open_(stops_.size()), first_cell_{0} {
  add_levels();
  for (std::size_t i = 0; i < domain_.axes.size(); ++i) {
    const Axis& axis = domain_.axes[i];
    for (int cell = cells.cell_of(i, axis.low), last = cells.cell_of(i, axis.high); cell <= last; ++cell) {
      const Range range = cells.safe(i, cell, cell);
      if (range.low > range.high) continue;
      const double value = std::clamp(axis.own, range.low, range.high);
      stops_[i].push_back({value, axis.length(value), 0, cell});
    }
    first_cell_.push_back(first_cell_.back() + trees_.cuts[i].size() + 2);
  }
  for (const Choice& choice : domain_.choices) first_cell_.push_back(first_cell_.back() + choice.length.size() + 1);
  rises_.resize(first_cell_.back() * trees_.outputs());
}

void TreeStops::note(int feature, Span span, int leaf) {
  const std::size_t outputs = trees_.outputs();
  for (std::size_t o = 0; o < outputs; ++o) {
    const double rise = trees_.scores(leaf)[o] - trees_.scores(own_leaf_)[o];
    rises_[(first_cell_[feature] + span.first) * outputs + o] += rise;
    rises_[(first_cell_[feature] + span.last + 1) * outputs + o] -= rise;
  }
}

void TreeStops::branch_off(int at, int feature, Span span) {
  while (!trees_.nodes[at].is_leaf()) {
    const Trees::Node& node = trees_.nodes[at];
    if (node.feature != feature) {
      at = trees_.sends_left(node, point_) ? node.left : node.right;
    } else if (span.last <= node.index) {
      at = node.left;
    } else {
      if (span.first <= node.index) branch_off(node.left, feature, {span.first, node.index});
      span.first = std::max(span.first, node.index + 1);
      at = node.right;
    }
  }
  note(feature, span, at);
}

void TreeStops::walk(int at) {
  const Trees::Node& node = trees_.nodes[at];
  if (node.is_leaf()) return;
  Span& open = open_[node.feature];
  const Span before = open;
  const bool goes_left = trees_.sends_left(node, point_);
  if (trees_.is_number(node)) {
    const Span left{open.first, std::min(open.last, node.index)};
    const Span right{std::max(open.first, node.index + 1), open.last};
    const Span other = goes_left ? right : left;
    if (other.first <= other.last) branch_off(goes_left ? node.right : node.left, node.feature, other);
    open = goes_left ? left : right;
  } else if (open.first <= open.last) {
    int& level = point_.levels[node.feature - point_.numbers.size()];
    const int own = level;
    for (const Stop& stop : stops_[node.feature]) {
      level = stop.cell;
      if (level != own) note(node.feature, {level, level}, trees_.leaf(at, point_));
    }
    level = own;
    open = {0, -1};
  }
  walk(goes_left ? node.left : node.right);
  open = before;
}

double TreeStops::scan(const Point& point, double spare) {
  choose_scanned(point, spare);
  const std::size_t outputs = trees_.outputs();
  point_ = point;
  for (std::size_t feature = 0; feature < stops_.size(); ++feature) {
    const auto stops = scanned_[feature];
    open_[feature] = stops.empty() ? Span{0, -1} : Span{stops.front().cell, stops.back().cell};
    std::fill_n(&rises_[(first_cell_[feature] + open_[feature].first) * outputs],
                (open_[feature].last - open_[feature].first + 2) * outputs, 0.0);
  }
  scores_ = trees_.base;
  for (const int root : trees_.roots) {
    own_leaf_ = trees_.leaf(root, point_);
    for (std::size_t o = 0; o < outputs; ++o) scores_[o] += trees_.scores(own_leaf_)[o];
    walk(root);
  }

  const Target& target = problem_.decision().target;
  const auto clearance = [&](std::span<const double> scores) {
    const double margin = target.margin(scores);
    return target.is_on_end(margin) ? 0 : margin - problem_.needed_margin();
  };
  for (std::size_t feature = 0; feature < stops_.size(); ++feature) {
    moved_ = scores_;
    int cell = open_[feature].first;
    for (Stop& stop : scanned_[feature]) {
      for (; cell <= stop.cell; ++cell) {
        for (std::size_t o = 0; o < outputs; ++o) moved_[o] += rises_[(first_cell_[feature] + cell) * outputs + o];
      }
      stop.clearance = clearance(moved_);
    }
  }
  problem_.add_work(kScanWork);
  return clearance(scores_);
}

}  // namespace elsewise
