#include "report/checked_template.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <string_view>

#include "elsewise/error.h"
#include "table/limits.h"

namespace elsewise {
namespace {

using TemplatePart = CheckedTemplate::Part;
using PartKind = TemplatePart::Kind;

/// The values of the sections that are open.
struct Scope {
  const nlohmann::json& values;
  const Scope* outer = nullptr;

  /// What a name such as row.age means in the innermost scope that has it; null if none does.
  [[nodiscard]] const nlohmann::json* find(std::string_view name) const {
    if (name == ".") return &values;
    const nlohmann::json* value = &values;
    for (std::string_view rest = name; value != nullptr && !rest.empty();) {
      const std::string key(rest.substr(0, rest.find('.')));
      value = value->contains(key) ? &value->at(key) : nullptr;
      rest.remove_prefix(std::min(key.size() + 1, rest.size()));
    }
    return value != nullptr || outer == nullptr ? value : outer->find(name);
  }
};

std::string_view without_spaces(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\n\v\f\r";
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  return text.substr(0, text.find_last_not_of(kSpaces) + 1);
}

class TemplateReader {
 public:
  TemplateReader(std::string_view text, const std::string& source) : text_(text), source_(source) {}

  TemplatePart read(const nlohmann::json& example) {
    if (text_.find("{{") == std::string_view::npos)
      throw InputError(source_ + ": the template has no {{tags}}, so all letters would be the same");
    if (const auto at = text_.find("{{="); at != std::string_view::npos) refuse(at, "only {{ and }} can mark a tag");
    while (at_ < text_.size()) text_.substr(at_).starts_with("{{") ? read_tag() : read_text();
    if (open_.size() > 1) refuse_unclosed();
    check(open_.front(), {example});
    return std::move(open_.front());
  }

 private:
  [[noreturn]] void refuse(std::size_t place, std::string_view why) const {
    const std::string_view before = text_.substr(0, place);
    const auto line = 1 + std::max(std::ranges::count(before, '\n'), std::ranges::count(before, '\r'));
    throw InputError(fmt::format("{}, line {}: {}", source_, line, why));
  }

  [[noreturn]] void refuse_unclosed() const {
    refuse(open_.back().at, fmt::format("Unclosed section \"{}\"", open_.back().text));
  }

  void add(PartKind kind, std::string_view text, std::size_t at) {
    open_.back().parts.push_back({kind, std::string(text), at});
  }

  void read_text() {
    const std::string_view rest = text_.substr(at_);
    std::size_t size = 0;
    while (size < rest.size() && rest[size] != '\n' && rest[size] != '\r' && rest.substr(size, 2) != "{{") ++size;
    const PartKind kind = size == 0 ? PartKind::line_end : PartKind::text;
    if (size == 0) size = rest.starts_with("\r\n") ? 2 : 1;
    add(kind, rest.substr(0, size), at_);
    at_ += size;
  }

  void read_tag() {
    at_place(source_, [&] { limits::kTemplateTags.check(++tags_); });
    const std::size_t start = at_;
    const bool is_triple = text_.substr(start).starts_with("{{{");
    const std::string_view braces = is_triple ? "}}}" : "}}";
    const std::size_t end = text_.find(braces, start);
    if (end == std::string_view::npos) refuse(start, "Unclosed tag");
    at_ = end + braces.size();
    const std::string_view tag = without_spaces(text_.substr(0, end).substr(start + braces.size()));
    const char sign = is_triple || tag.empty() ? ' ' : tag.front();
    const std::string_view name = without_spaces(tag.substr(tag.empty() ? 0 : 1));
    if (sign == '>' || sign == '=') refuse(start, "a template has only values, sections and comments");
    if (sign == '#' || sign == '^') {
      at_place(source_, [&] { limits::kNesting.check(open_.size()); });
      open_.push_back({sign == '#' ? PartKind::section : PartKind::inverted_section, std::string(name), start});
    } else if (sign == '/') {
      close(name, start);
    } else {
      add(sign == '!' ? PartKind::comment : PartKind::value, sign == '&' ? name : tag, start);
    }
  }

  void close(std::string_view name, std::size_t at) {
    if (open_.size() == 1) refuse(at, fmt::format("Unopened section \"{}\"", name));
    if (open_.back().text != name) refuse_unclosed();
    open_[open_.size() - 2].parts.push_back(std::move(open_.back()));
    open_.pop_back();
  }

  void check(const TemplatePart& section, const Scope& scope) const {
    for (const TemplatePart& part : section.parts) {
      if (part.kind == PartKind::text || part.kind == PartKind::line_end || part.kind == PartKind::comment) continue;
      const nlohmann::json* value = part.text.empty() ? nullptr : scope.find(part.text);
      if (value == nullptr)
        refuse(part.at,
               fmt::format("a letter has no \"{}\" at this place; docs/guide/notices.md lists the names", part.text));
      if (part.kind == PartKind::value && !value->is_string())
        refuse(part.at, fmt::format("\"{0}\" is no text; use it as {{{{#{0}}}}}...{{{{/{0}}}}}", part.text));
      if (part.kind == PartKind::section) check(part, {value->is_array() ? value->at(0) : *value, &scope});
      if (part.kind == PartKind::inverted_section) check(part, scope);
    }
  }

  std::string_view text_;
  const std::string& source_;
  std::size_t at_ = 0;
  std::size_t tags_ = 0;
  std::vector<TemplatePart> open_ = std::vector<TemplatePart>(1);  ///< The whole template, and sections within it.
};

class TemplateFiller {
 public:
  std::string fill(const TemplatePart& root, const nlohmann::json& values) {
    add_parts(root, {values});
    end_line("");
    return std::move(letter_);
  }

 private:
  void add_parts(const TemplatePart& section, const Scope& scope) {
    limits::kLetterTags.check(++tags_);
    for (const TemplatePart& part : section.parts) {
      if (part.kind == PartKind::text) {
        add_text(part.text);
      } else if (part.kind == PartKind::line_end) {
        end_line(part.text);
      } else {
        add_tag(part, scope);
      }
    }
  }

  void add_tag(const TemplatePart& tag, const Scope& scope) {
    limits::kLetterTags.check(++tags_);
    const nlohmann::json* value = tag.kind == PartKind::comment ? nullptr : scope.find(tag.text);
    const bool is_true = value != nullptr && *value != false && !(value->is_array() && value->empty());
    if (tag.kind == PartKind::value) {
      if (is_true && value->is_string()) add_text(value->get_ref<const std::string&>());
      return;
    }
    const auto show = [&](const Scope& inner) {
      add_parts(tag, inner);
      line_has_section_ = true;
    };
    line_has_section_ = true;
    if (tag.kind == PartKind::inverted_section) {
      if (!is_true) show(scope);
    } else if (is_true && value->is_array()) {
      for (const nlohmann::json& item : *value) show({item, &scope});
    } else if (is_true) {
      show({*value, &scope});
    }
  }

  void add_text(std::string_view text) {
    limits::kLetterBytes.check(bytes_ += text.size());
    letter_ += text;
  }

  /// A line that holds only the tags of sections and comments is dropped.
  void end_line(std::string_view end) {
    const bool is_dropped = line_has_section_ && letter_.find_first_not_of(" \t", line_start_) == std::string::npos;
    add_text(end);
    if (is_dropped) letter_.resize(line_start_);
    line_start_ = letter_.size();
    line_has_section_ = false;
  }

  std::string letter_;
  std::size_t line_start_ = 0;
  bool line_has_section_ = false;
  std::size_t tags_ = 0;
  std::size_t bytes_ = 0;  ///< With those of dropped lines, which take time too.
};

}  // namespace

CheckedTemplate::CheckedTemplate(const std::string& text, const std::string& source, const nlohmann::json& example)
    : source_(source), root_(TemplateReader(text, source).read(example)) {}

std::string CheckedTemplate::filled(const nlohmann::json& values) const {
  return at_place(source_, [&] { return TemplateFiller().fill(root_, values); });
}

}  // namespace elsewise
