#include "model/trees/move_walk.h"

#include <algorithm>
#include <utility>

namespace elsewise {
namespace {

/// Once the moved features are tested this often for each tree, nearly all trees are walked, and none is looked up.
constexpr std::size_t kUsesForAll = 4;

}  // namespace

void MoveWalk::note(int feature, Span span, int leaf) {
  const std::size_t outputs = trees_.outputs();
  for (std::size_t o = own_outputs_.first; o < own_outputs_.end; ++o) {
    const double rise = trees_.scores(leaf)[o] - trees_.scores(own_leaf_)[o];
    rises_[(cell_zero_[feature] + span.first) * outputs + o] += rise;
    rises_[(cell_zero_[feature] + span.last + 1) * outputs + o] -= rise;
  }
}

void MoveWalk::branch_off(int at, int feature, Span span) {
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

void MoveWalk::try_levels(int at, std::span<const int> features) {
  const Trees::Node& node = trees_.nodes[at];
  if (features.empty()) return walk(trees_.sends_left(node, point_) ? node.left : node.right);
  const int feature = features.front();
  const Span before = std::exchange(open_[feature], {0, -1});
  if (before.first <= before.last) {
    int& level = point_.levels[feature - point_.numbers.size()];
    const int own = level;
    for (const double value : moves_->of(feature)) {
      level = static_cast<int>(value);
      if (level != own) note(feature, {level, level}, trees_.leaf(at, point_));
    }
    level = own;
  }
  try_levels(at, features.subspan(1));
  open_[feature] = before;
}

void MoveWalk::walk(int at) {
  const Trees::Node& node = trees_.nodes[at];
  if (node.is_leaf()) return;
  if (node.is_combination()) return try_levels(at, trees_.combinations[node.index].features);
  if (!trees_.is_number(node)) return try_levels(at, {&node.feature, 1});
  Span& open = open_[node.feature];
  const Span before = open;
  const bool goes_left = point_.numbers[node.feature] <= node.cut;
  const Span left{open.first, std::min(open.last, node.index)};
  const Span right{std::max(open.first, node.index + 1), open.last};
  const Span other = goes_left ? right : left;
  if (other.first <= other.last) branch_off(goes_left ? node.right : node.left, node.feature, other);
  open = goes_left ? left : right;
  walk(goes_left ? node.left : node.right);
  open = before;
}

void MoveWalk::add_up(std::size_t feature, std::size_t output, std::span<double> scores) const {
  const std::size_t outputs = trees_.outputs();
  const bool is_number = feature < trees_.cuts.size();
  const auto cuts = is_number ? std::span(trees_.cuts[feature]) : std::span<const double>();
  auto [cell, last] = open_[feature];
  std::size_t rise = (cell_zero_[feature] + cell) * outputs + output;
  std::size_t row = (1 + moves_->first[feature]) * outputs + output;
  double score = scores[output] + rises_[rise];
  for (const double value : moves_->of(feature)) {
    for (; cell < last && value > (is_number ? cuts[cell] : cell); ++cell) score += rises_[rise += outputs];
    scores[std::exchange(row, row + outputs)] = score;
  }
}

void MoveWalk::score(const Point& point, const Moves& moves, std::span<double> scores) {
  const std::size_t outputs = trees_.outputs();
  const std::size_t numbers = point.numbers.size();
  point_ = point;
  moves_ = &moves;
  open_.clear();
  cell_zero_.clear();
  is_moved_.assign(trees_.roots.size(), 0);
  const std::size_t most_uses = kUsesForAll * is_moved_.size();
  std::size_t uses = 0;
  std::ptrdiff_t rows = 0;
  for (std::size_t feature = 0; feature + 1 < moves.first.size(); ++feature) {
    const auto values = moves.of(feature);
    const auto cell = [&](double value) {
      return feature < numbers ? trees_.cell_of(feature, value) : static_cast<int>(value);
    };
    const Span span =
        open_.emplace_back(values.empty() ? Span{0, -1} : Span{cell(values.front()), cell(values.back())});
    cell_zero_.push_back(rows - span.first);
    rows += span.last - span.first + 2;
    const bool stays =
        values.empty() || (feature < numbers && values.size() == 1 && values[0] == point.numbers[feature]);
    if (stays || (uses += memory_.index().users[feature].size()) >= most_uses) continue;
    for (const int tree : memory_.index().users[feature]) is_moved_[tree] = 1;
  }
  rises_.assign(rows * outputs, 0);
  std::ranges::copy(memory_.scores(point), scores.begin());
  const std::span<const int> leaves = memory_.leaves(point);
  for (std::size_t tree = 0; tree < leaves.size(); ++tree) {
    if (uses < most_uses && is_moved_[tree] == 0) continue;
    own_leaf_ = leaves[tree];
    own_outputs_ = memory_.index().outputs[tree];
    walk(trees_.roots[tree]);
  }

  for (std::size_t o = 0; o < outputs; ++o) {
    for (std::size_t feature = 0; feature < open_.size(); ++feature) add_up(feature, o, scores);
  }
}

}  // namespace elsewise
