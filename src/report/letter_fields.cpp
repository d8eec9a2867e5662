#include "report/letter_fields.h"

#include <algorithm>
#include <initializer_list>
#include <span>

#include "report/terminal.h"
#include "report/wording.h"
#include "table/cell.h"

namespace elsewise {
namespace {

using Fields = kainjow::mustache::data;
using FieldList = kainjow::mustache::list;

/// A point in a name would mean a part of it.
std::string column_key(std::string_view column) {
  std::string key(trim(column));
  std::ranges::replace(key, '.', '_');
  return key;
}

class FieldWriter {
 public:
  FieldWriter(const Description& description, bool is_html) : description_(description), is_html_(is_html) {}

  [[nodiscard]] Fields all(const Options& options, const Applicant& applicant) const {
    const Explanation& result = applicant.result;
    const bool is_rejected = result.status != Status::already && result.status != Status::bad_row;
    Fields fields;
    Fields cells;
    for (const auto& [column, cell] : applicant.cells) cells.set(column_key(column), text(cell));
    fields.set("id", text(applicant.id));
    fields.set("row", cells);
    fields.set("already", result.status == Status::already);
    fields.set("unreadable", result.status == Status::bad_row);
    fields.set("rejected", is_rejected);
    add_goal(fields, options, result);
    add_list(fields, "policies", policies(result));
    add_list(fields, "options", is_rejected ? options_of(result) : FieldList());

    // A letter speaks of today's decision, and a proof may rest on a model that decides only later.
    const bool proofs_are_of_today = std::ranges::all_of(description_.others, &Description::Other::is_todays);
    const auto is_ruled_out = [&](Status status) { return proofs_are_of_today && status == Status::impossible; };
    FieldList enough;
    FieldList not_enough;
    FieldList undecided;
    for (const Lever& lever : applicant.levers.levers) {
      const Description::Feature& feature = feature_named(description_, lever.feature);
      if (const auto& answer = lever.answer) {
        enough.push_back(change_fields(*answer, answer->changes.at(0)));
        enough.back().set("consequences", changes(*answer, answer->consequences));
      } else if (lever.from && !feature.is_frozen) {
        (is_ruled_out(lever.status) ? not_enough : undecided).push_back(feature_fields(feature));
      }
    }
    // The search for a lever may find what the row's own did not.
    const bool has_no_way = is_rejected && result.answers.empty() && enough.empty();
    fields.set("impossible", has_no_way && is_ruled_out(result.status));
    fields.set("not_found", has_no_way && !is_ruled_out(result.status));
    add_list(fields, "levers", enough);
    add_list(fields, "not_enough", not_enough);
    add_list(fields, "undecided", undecided);
    return fields;
  }

 private:
  /// An empty text is false, so that a section can test for it.
  [[nodiscard]] Fields text(std::string_view value) const {
    if (value.empty()) return false;
    return is_html_ ? kainjow::mustache::html_escape(printable(value)) : printable(value);
  }

  static Fields listed(FieldList items) {
    for (Fields& item : items) item.set("last", &item == &items.back());
    return items;
  }

  static void add_list(Fields& fields, const std::string& name, const FieldList& items) {
    fields.set("has_" + name, !items.empty());
    fields.set(name, listed(items));
  }

  void add_goal(Fields& fields, const Options& options, const Explanation& result) const {
    const Goal goal = goal_of(description_, options, result);
    FieldList classes;
    for (const std::string& name : goal.classes) classes.emplace_back("name", text(name));
    fields.set("outcome", text(goal.outcome));
    fields.set("acceptance", goal.is_acceptance);
    fields.set("class", text(goal.classes.empty() ? "" : result.target));
    add_list(fields, "classes", classes);
    fields.set("at_least", text(goal.low));
    fields.set("at_most", text(goal.high));
  }

  /// One without a label has no name that an applicant would know.
  [[nodiscard]] FieldList policies(const Explanation& result) const {
    FieldList items;
    for (const std::string& label : result.broken_policies) {
      if (std::ranges::count(description_.rules.policies, label, &Condition::label) > 0)
        items.emplace_back("label", text(label));
    }
    return items;
  }

  [[nodiscard]] FieldList options_of(const Explanation& result) const {
    FieldList items;
    for (const Answer& answer : result.answers) {
      Fields option("number", std::to_string(items.size() + 1));
      option.set("changes", changes(answer, answer.changes));
      option.set("consequences", changes(answer, answer.consequences));
      items.push_back(std::move(option));
    }
    return items;
  }

  [[nodiscard]] Fields changes(const Answer& answer, std::span<const Change> given) const {
    FieldList items;
    for (const Change& change : given) items.push_back(change_fields(answer, change));
    return listed(std::move(items));
  }

  [[nodiscard]] Fields feature_fields(const Description::Feature& feature) const {
    Fields fields("feature", text(feature.name));
    fields.set("label", text(feature.label));
    fields.set("unit", text(feature.unit));
    return fields;
  }

  [[nodiscard]] Fields change_fields(const Answer& answer, Change change) const {
    // A letter states no ranges.
    change.range.reset();
    const WordedChange words = worded(description_, answer, change);
    const Description::Feature& feature = feature_named(description_, change.feature);
    const bool is_level = feature.type == FeatureType::category;
    Fields fields = feature_fields(feature);
    fields.set("level", is_level);
    fields.set("filled", words.is_filled);
    fields.set("up", !is_level && !words.is_filled && change.to > change.from);
    fields.set("down", !is_level && !words.is_filled && change.to < change.from);
    fields.set("or_more", words.further == "more");
    fields.set("or_less", words.further == "less");
    const auto add_end = [&](const std::string& name, std::string value) {
      const bool is_rounded = !is_level && value.starts_with(kAbout);
      if (is_rounded) value.erase(0, kAbout.size());
      fields.set(name, text(value));
      fields.set(name + "_is_rounded", is_rounded);
      if (!is_level) std::ranges::replace(value, '.', ',');
      fields.set(name + "_with_comma", text(value));
    };
    add_end("from", words.is_filled ? "" : words.from);
    add_end("to", words.to);
    return fields;
  }

  const Description& description_;
  bool is_html_;
};

Fields example_of(std::initializer_list<const char*> texts, std::initializer_list<const char*> truths,
                  Fields fields = {}) {
  for (const char* name : texts) fields.set(name, "text");
  for (const char* name : truths) fields.set(name, true);
  return fields;
}

}  // namespace

Fields letter_fields(const Description& description, const Options& options, const Applicant& applicant, bool is_html) {
  return FieldWriter(description, is_html).all(options, applicant);
}

Fields example_fields(const std::vector<std::string>& columns) {
  const Fields feature = example_of({"feature", "label", "unit"}, {"last"});
  const Fields change =
      example_of({"from", "to", "from_with_comma", "to_with_comma"},
                 {"level", "filled", "up", "down", "or_more", "or_less", "from_is_rounded", "to_is_rounded"}, feature);
  Fields lever = change;
  Fields option = example_of({"number"}, {"last"});
  lever.set("consequences", FieldList(1, change));
  option.set("consequences", FieldList(1, change));
  option.set("changes", FieldList(1, change));
  Fields fields = example_of({"id", "outcome", "class", "at_least", "at_most"},
                             {"already", "unreadable", "rejected", "acceptance", "impossible", "not_found"});
  const auto add_list = [&](const std::string& name, const Fields& item) {
    fields.set(name, FieldList(1, item));
    fields.set("has_" + name, true);
  };
  add_list("classes", example_of({"name"}, {"last"}));
  add_list("policies", example_of({"label"}, {"last"}));
  add_list("options", option);
  add_list("levers", lever);
  add_list("not_enough", feature);
  add_list("undecided", feature);
  Fields cells;
  for (const std::string& column : columns) cells.set(column_key(column), "text");
  fields.set("row", cells);
  return fields;
}

}  // namespace elsewise
