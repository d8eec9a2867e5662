#include "report/letter_fields.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <initializer_list>
#include <set>
#include <span>

#include "report/letter_sentences.h"
#include "report/terminal.h"
#include "table/cell.h"
#include "table/names.h"

namespace elsewise {
namespace {

using Fields = nlohmann::json;
using FieldList = std::vector<Fields>;

/// A point in a name would mean a part of it.
std::string column_key(std::string_view column) {
  std::string key(trim(column));
  std::ranges::replace(key, '.', '_');
  return key;
}

std::string escaped_field(std::string_view text) {
  static const std::map<char, std::string> kEntities{
      {'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}, {'\'', "&apos;"}};
  std::string safe;
  for (const char letter : text) kEntities.contains(letter) ? safe += kEntities.at(letter) : safe += letter;
  return safe;
}

class FieldWriter {
 public:
  FieldWriter(const Mailing& mailing, const Applicant& applicant)
      : mailing_(mailing),
        description_(mailing.description),
        applicant_(applicant),
        facts_(applicant.facts),
        sentences_(mailing.description, mailing.language, applicant.facts.advice) {}

  [[nodiscard]] Fields all() const {
    const Explanation& result = applicant_.result;
    const bool is_rejected = is_declined(result);
    Fields fields;
    Fields cells;
    for (const auto& [column, cell] : applicant_.cells) cells[column_key(column)] = text(cell);
    fields["id"] = text(applicant_.id);
    fields["row"] = cells;
    fields["already"] = result.status == Status::already;
    fields["unreadable"] = !is_rejected && result.status != Status::already;
    fields["rejected"] = is_rejected;
    fields["impossible"] = facts_.is_impossible;
    fields["not_found"] = is_rejected && facts_.advice.empty() && !facts_.is_impossible;
    fields["advice_lead"] = text(is_rejected ? advice_lead() : "");
    add_mailing(fields);
    add_goal(fields, result);
    add_levers(fields);
    add_list(fields, "policies", policies(result));
    add_list(fields, "reasons", reasons());
    add_list(fields, "options", is_rejected ? options_of(result.answers) : FieldList());
    add_list(fields, "advice", options_of(facts_.advice));
    return fields;
  }

 private:
  /// An empty text is false, so that a section can test for it.
  [[nodiscard]] Fields text(std::string_view value) const {
    if (value.empty()) return false;
    const bool is_html = mailing_.wanted.wording.format == Format::html;
    return is_html ? escaped_field(printable(value)) : printable(value);
  }

  static Fields listed(FieldList items) {
    for (Fields& item : items) item["last"] = &item == &items.back();
    return items;
  }

  static void add_list(Fields& fields, const std::string& name, const FieldList& items) {
    fields["has_" + name] = !items.empty();
    fields[name] = listed(items);
  }

  [[nodiscard]] const std::string& word(const std::string& name) const { return mailing_.language.words().at(name); }

  [[nodiscard]] std::string advice_lead() const {
    if (!facts_.advice.empty()) return word(facts_.advice.size() == 1 ? "one_way" : "any_way");
    const bool may_details_help =
        std::ranges::any_of(facts_.reasons, &Reason::is_missing) && (!facts_.is_impossible || facts_.has_untried_cells);
    return word(facts_.is_impossible ? "impossible" : "not_found") + (may_details_help ? " " + word("missing") : "");
  }

  void add_mailing(Fields& fields) const {
    Fields words;
    for (const auto& [name, phrase] : mailing_.language.words()) words[name] = text(phrase);
    fields["words"] = words;
    fields["language"] = text(mailing_.wanted.language);
    fields["date"] = text(mailing_.date);
    fields["sender"] = text(fmt::to_string(fmt::join(split_trimmed(mailing_.wanted.sender, '\n'), ", ")));
    add_list(fields, "sender_lines", lines_of(mailing_.wanted.sender));
    add_list(fields, "footer_lines", lines_of(description_.rules.footer));
  }

  [[nodiscard]] FieldList lines_of(std::string_view passage) const {
    FieldList items;
    for (const std::string_view line : split_trimmed(passage, '\n')) items.emplace_back()["line"] = text(line);
    return items;
  }

  void add_levers(Fields& fields) const {
    FieldList enough;
    FieldList not_enough;
    FieldList too_little;
    FieldList undecided;
    for (const Lever& lever : facts_.levers) {
      const Description::Feature& feature = feature_named(description_, lever.feature);
      if (const auto& answer = lever.answer) {
        enough.push_back(change_fields(*answer, answer->changes.at(0)));
        enough.back()["consequences"] = changes(*answer, answer->consequences);
      } else if (std::ranges::count(facts_.not_enough, lever.feature) > 0) {
        not_enough.push_back(feature_fields(feature));
        if (facts_.is_impossible || !facts_.movable_reasons.contains(feature.name)) continue;
        too_little.emplace_back(not_enough.back())["text"] = text(sentences_.attempt(feature));
      } else if (lever.from && !feature.is_frozen) {
        undecided.push_back(feature_fields(feature));
      }
    }
    add_list(fields, "levers", enough);
    add_list(fields, "not_enough", not_enough);
    add_list(fields, "too_little", too_little);
    fields["too_little_lead"] = text(word(too_little.size() == 1 ? "too_little_one" : "too_little"));
    add_list(fields, "undecided", undecided);
  }

  [[nodiscard]] FieldList reasons() const {
    FieldList items;
    std::set<std::pair<std::string, std::string>> said;
    for (const Reason& reason : facts_.reasons) {
      const std::string words = sentences_.reason(reason);
      if (!said.emplace(reason.code, words).second) continue;
      Fields item;
      item["number"] = std::to_string(items.size() + 1);
      item["code"] = text(reason.code);
      item["text"] = text(words);
      item["missing"] = reason.is_missing;
      items.push_back(std::move(item));
    }
    return items;
  }

  void add_goal(Fields& fields, const Explanation& result) const {
    const Goal goal = goal_of(description_, mailing_.options, result);
    fields["decision"] = text(sentences_.decision(result, goal));
    FieldList classes;
    for (const std::string& name : goal.classes) classes.emplace_back()["name"] = text(name);
    fields["outcome"] = text(goal.outcome);
    fields["acceptance"] = goal.is_acceptance;
    fields["class"] = text(goal.classes.empty() ? "" : result.target);
    add_list(fields, "classes", classes);
    fields["at_least"] = text(goal.low);
    fields["at_most"] = text(goal.high);
  }

  /// One without a label has no name that an applicant would know.
  [[nodiscard]] FieldList policies(const Explanation& result) const {
    FieldList items;
    for (const std::string& label : result.broken_policies) {
      if (std::ranges::count(description_.rules.policies, label, &Condition::label) > 0)
        items.emplace_back()["label"] = text(label);
    }
    return items;
  }

  [[nodiscard]] FieldList options_of(std::span<const Answer> answers) const {
    FieldList items;
    for (const Answer& answer : answers) {
      Fields option;
      option["number"] = std::to_string(items.size() + 1);
      option["is_single"] = answer.changes.size() == 1;
      option["changes"] = changes(answer, answer.changes);
      option["consequences"] = changes(answer, answer.consequences);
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
    Fields fields;
    fields["feature"] = text(feature.name);
    fields["label"] = text(feature.label);
    fields["unit"] = text(feature.unit);
    return fields;
  }

  [[nodiscard]] Fields change_fields(const Answer& answer, Change change) const {
    // A letter states no ranges.
    change.range.reset();
    const WordedChange words = worded(description_, answer, change);
    const Description::Feature& feature = feature_named(description_, change.feature);
    const bool is_level = feature.type == FeatureType::category;
    Fields fields = feature_fields(feature);
    fields["level"] = is_level;
    fields["filled"] = words.is_filled;
    fields["up"] = !is_level && !words.is_filled && change.to > change.from;
    fields["down"] = !is_level && !words.is_filled && change.to < change.from;
    fields["or_more"] = words.further == "more";
    fields["or_less"] = words.further == "less";
    const auto add_end = [&](const std::string& name, std::string value) {
      const bool is_rounded = !is_level && value.starts_with(kAbout);
      if (is_rounded) value.erase(0, kAbout.size());
      fields[name] = text(value);
      fields[name + "_is_rounded"] = is_rounded;
      if (!is_level) std::ranges::replace(value, '.', ',');
      fields[name + "_with_comma"] = text(value);
    };
    add_end("from", words.is_filled ? "" : words.from);
    add_end("to", words.to);
    const auto cell = applicant_.cells.find(feature.name);
    const std::string own = cell == applicant_.cells.end() ? "" : folded(cell->second);
    const WrittenChange written = sentences_.change(answer, change, own == "true" || own == "false");
    fields["from_written"] = text(written.from);
    fields["to_written"] = text(written.to);
    fields["sentence"] = text(written.sentence);
    return fields;
  }

  const Mailing& mailing_;
  const Description& description_;
  const Applicant& applicant_;
  const LetterFacts& facts_;
  LetterSentences sentences_;
};

Fields example_of(std::initializer_list<const char*> texts, std::initializer_list<const char*> truths,
                  Fields fields = {}) {
  for (const char* name : texts) fields[name] = "text";
  for (const char* name : truths) fields[name] = true;
  return fields;
}

}  // namespace

Fields letter_fields(const Mailing& mailing, const Applicant& applicant) {
  return FieldWriter(mailing, applicant).all();
}

Fields example_fields(const Language& language, const std::vector<std::string>& columns) {
  const Fields feature = example_of({"feature", "label", "unit"}, {"last"});
  const Fields change =
      example_of({"from", "to", "from_with_comma", "to_with_comma", "from_written", "to_written", "sentence"},
                 {"level", "filled", "up", "down", "or_more", "or_less", "from_is_rounded", "to_is_rounded"}, feature);
  Fields lever = change;
  Fields option = example_of({"number"}, {"last", "is_single"});
  lever["consequences"] = FieldList(1, change);
  option["consequences"] = FieldList(1, change);
  option["changes"] = FieldList(1, change);
  Fields fields = example_of({"id", "outcome", "class", "at_least", "at_most", "language", "date", "sender", "decision",
                              "advice_lead", "too_little_lead"},
                             {"already", "unreadable", "rejected", "acceptance", "impossible", "not_found"});
  const auto add_list = [&](const std::string& name, const Fields& item) {
    fields[name] = FieldList(1, item);
    fields["has_" + name] = true;
  };
  add_list("classes", example_of({"name"}, {"last"}));
  add_list("policies", example_of({"label"}, {"last"}));
  add_list("sender_lines", example_of({"line"}, {"last"}));
  add_list("footer_lines", example_of({"line"}, {"last"}));
  add_list("reasons", example_of({"number", "code", "text"}, {"last", "missing"}));
  add_list("options", option);
  add_list("advice", option);
  add_list("levers", lever);
  add_list("not_enough", feature);
  add_list("too_little", example_of({"text"}, {}, feature));
  add_list("undecided", feature);
  Fields words;
  for (const auto& [name, phrase] : language.words()) words[name] = phrase;
  fields["words"] = words;
  Fields cells;
  for (const std::string& column : columns) cells[column_key(column)] = "text";
  fields["row"] = cells;
  return fields;
}

}  // namespace elsewise
