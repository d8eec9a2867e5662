// Rules from a dict or a file.
#include <algorithm>

#include "bindings.h"
#include "space/rules/rule_tree.h"
#include "table/names.h"

namespace elsewise::python {
namespace {

/// From dicts with keys of text, lists, text, numbers, bools and None.
RuleValue to_rule_value(py::handle given) {
  if (given.is_none()) return {RuleValue::Absent{}};
  if (py::isinstance<py::bool_>(given)) return {given.cast<bool>()};
  if (py::isinstance<py::str>(given)) return {given.cast<std::string>()};
  if (py::isinstance<py::list>(given)) {
    RuleValue::List items;
    for (const py::handle item : given) items.push_back(to_rule_value(item));
    return {std::move(items)};
  }
  if (py::isinstance<py::dict>(given)) {
    RuleValue::Members members;
    for (const auto& [key, value] : given.cast<py::dict>())
      members.push_back({key.cast<std::string>(), to_rule_value(value)});
    return {std::move(members)};
  }
  return {given.cast<double>()};
}

/// Gives a column this order if its rules speak of up and down, and have no order of their own.
void supply_order(Rules& rules, const std::string& column, const std::vector<std::string>& order) {
  for (auto& [name, feature] : rules.features) {
    const bool needs_order = feature.direction != Direction::any || feature.max_increase || feature.max_decrease ||
                             feature.cost.up != feature.cost.down;
    const bool is_category = feature.type.value_or(FeatureType::category) == FeatureType::category;
    if (needs_order && is_category && feature.order.empty() && folded(name) == folded(column)) feature.order = order;
  }
}

}  // namespace

void bind_rules(py::module_& module) {
  py::class_<Rules>(module, "Rules")
      .def_static("of", [](py::handle values) { return read_rule_tree(to_rule_value(values), "rules"); })
      .def_static("parse", &parse_rules)
      .def_static("read", [](const std::filesystem::path& path) { return read_rules(path); })
      .def_readonly("text", &Rules::text)
      .def_readwrite("category_columns", &Rules::category_columns)
      .def_readwrite("dropped_columns", &Rules::dropped_columns)
      .def("mean_as_before",
           [](Rules& rules) {
             rules.infer = false;
             rules.wording_frees = true;
           })
      .def("supply_order", &supply_order)
      .def("has_derived", [](const Rules& rules) { return !rules.derived.empty(); })
      .def("is_derived", [](const Rules& rules, const std::string& column) {
        return std::ranges::any_of(rules.derived,
                                   [&](const auto& named) { return folded(named.first) == folded(column); });
      });
}

}  // namespace elsewise::python
