#include "expression/expression.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "numeric/vectors.h"

namespace elsewise {
namespace {

constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();

double truth(bool holds) { return holds ? 1 : 0; }

/// Whether one operand alone decides an operation.
bool decides(Operation operation, double operand) {
  return (operation == Operation::both && operand == 0) || (operation == Operation::either && operand == 1);
}

double apply_to_defined(const Expression::Node& node, double a, double b) {
  switch (node.operation) {
    case Operation::negate:
      return -a;
    case Operation::log:
      return std::log(a);
    case Operation::log1p:
      return std::log1p(a);
    case Operation::sqrt:
      return std::sqrt(a);
    case Operation::abs:
      return std::abs(a);
    case Operation::below_zero:
      return truth(a < 0);
    case Operation::at_most_zero:
      return truth(a <= 0);
    case Operation::among:
      return truth(std::ranges::binary_search(node.table, a));
    case Operation::negation:
      return 1 - a;
    case Operation::add:
      return a + b;
    case Operation::subtract:
      return a - b;
    case Operation::multiply:
      return a * b;
    case Operation::divide:
      return a / b;
    case Operation::min:
    case Operation::both:
      return std::min(a, b);
    case Operation::max:
    case Operation::either:
      return std::max(a, b);
    case Operation::constant:
    case Operation::number:
    case Operation::level:
      break;
  }
  return node.constant;
}

void add_inputs(const Expression& expression, std::size_t at, Expression::Inputs& inputs) {
  const Expression::Node& node = expression[at];
  if (!node.is_leaf()) add_inputs(expression, node.first, inputs);
  if (node.has_two_operands()) add_inputs(expression, node.second, inputs);
  if (node.operation == Operation::number && !node.is_old) inputs.numbers.push_back(node.first);
  if (node.operation == Operation::level && !node.is_old) inputs.categories.push_back(node.first);
}

}  // namespace

double apply(const Expression::Node& node, double a, double b) {
  if (decides(node.operation, a)) return a;
  if (decides(node.operation, b)) return b;
  if (std::isnan(a) || std::isnan(b)) return kUndefined;
  const double result = apply_to_defined(node, a, b);
  return std::isfinite(result) ? result : kUndefined;
}

std::size_t Expression::add(Node node) {
  nodes_.push_back(std::move(node));
  return root();
}

Expression::Inputs Expression::inputs(std::size_t node) const {
  Inputs all;
  add_inputs(*this, node, all);
  for (auto* places : {&all.numbers, &all.categories}) {
    sort_distinct(*places);
  }
  return all;
}

Expression Expression::for_row(std::span<const double> numbers, std::span<const int> levels,
                               std::span<const std::size_t> missing, std::span<const std::size_t> filled) const {
  Expression own = *this;
  for (std::size_t at = 0; at < nodes_.size(); ++at) {
    const Node& node = nodes_[at];
    const auto is_constant = [&](std::size_t operand) { return own[operand].operation == Operation::constant; };
    if (!node.is_leaf() && is_constant(node.first) && (!node.has_two_operands() || is_constant(node.second)))
      own.nodes_[at] = {.constant = own.value(at, numbers, levels)};
    if (!node.is_leaf() || node.operation == Operation::constant) continue;
    const std::size_t feature = node.first + (node.operation == Operation::level ? numbers.size() : 0);
    if (std::ranges::count(missing, feature) > 0 || (node.is_old && std::ranges::count(filled, feature) > 0)) {
      own.nodes_[at] = {.constant = node.asks_if_known ? 0 : kUndefined};
    } else if (node.is_old) {
      own.nodes_[at] = {.constant = value(at, numbers, levels)};
    }
  }
  return own;
}

double Expression::value(std::size_t node, std::span<const double> numbers, std::span<const int> levels) const {
  const Node& own = nodes_[node];
  if (own.asks_if_known) return 1;
  if (own.operation == Operation::number) return numbers[own.first];
  if (own.operation == Operation::level) return own.of_level(levels[own.first]);
  if (own.operation == Operation::constant) return own.constant;
  const double a = value(own.first, numbers, levels);
  if (decides(own.operation, a)) return a;
  return apply(own, a, own.has_two_operands() ? value(own.second, numbers, levels) : 0);
}

}  // namespace elsewise
