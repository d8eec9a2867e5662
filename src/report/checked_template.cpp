#include "report/checked_template.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "elsewise/error.h"
#include "table/limits.h"

namespace elsewise {
namespace {

namespace mustache = kainjow::mustache;

/// The library drops a line that holds only sections, as Mustache asks, but only if one of them is shown. This empty
/// section always is, and goes before each section and comment.
constexpr std::string_view kShownSection = "{{^ elsewise }}{{/ elsewise }}";

/// Checks the limits before the library parses the text, since it keeps a copy of each section's text.
std::size_t count_tags(std::string_view text) {
  std::size_t tags = 0;
  std::size_t depth = 0;
  for (auto at = text.find("{{"); at != std::string_view::npos; at = text.find("{{", at)) {
    limits::kTemplateTags.check(++tags);
    const auto sign = text.find_first_not_of(" \t\n\v\f\r", at + 2);
    if (sign == std::string_view::npos) break;
    if (text[sign] == '#' || text[sign] == '^') limits::kNesting.check(++depth);
    if (text[sign] == '/' && depth > 0) --depth;
    at = text.find(text[at + 2] == '{' ? "}}}" : "}}", at);
  }
  return tags;
}

/// Walks a template as the library will fill it, and stops at the limits. The library itself cannot be stopped.
class LetterSize {
 public:
  explicit LetterSize(const mustache::data& values) { scopes_.push(&values); }

  void add(const mustache::component<std::string>& parent) {
    limits::kLetterTags.check(++tags_);
    for (const auto& part : parent.children) {
      limits::kLetterBytes.check(bytes_ += part.text.size());
      if (!part.is_text()) add_tag(part);
    }
  }

 private:
  void add_tag(const mustache::component<std::string>& part) {
    limits::kLetterTags.check(++tags_);
    const mustache::data* value = part.tag.type == mustache::tag_type::comment ? nullptr : scopes_.get(part.tag.name);
    const bool is_true = value != nullptr && !value->is_false() && !value->is_empty_list();
    if (part.tag.type == mustache::tag_type::section_begin_inverted) {
      if (!is_true) add(part);
    } else if (is_true && part.tag.is_section_begin()) {
      for (const mustache::data& item : value->is_list() ? std::span(value->list_value()) : std::span(value, 1)) {
        scopes_.push(&item);
        add(part);
        scopes_.pop();
      }
    } else if (is_true && value->is_string()) {
      limits::kLetterBytes.check(bytes_ += value->string_value().size());
    }
  }

  mustache::context<std::string> scopes_;
  std::size_t tags_ = 0;
  std::size_t bytes_ = 0;
};

class TemplateChecker {
 public:
  TemplateChecker(const std::string& text, const std::string& source, const mustache::data& example)
      : text_(text), source_(source) {
    scopes_.push(&example);
  }

  /// The text for the library.
  std::string run(mustache::component<std::string>& root) {
    const std::size_t tags = at_place(source_, [&] { return count_tags(text_); });
    if (tags == 0) throw InputError(source_ + ": the template has no {{tags}}, so all letters would be the same");
    if (const auto at = text_.find("{{="); at != std::string::npos) refuse(at, "only {{ and }} can mark a tag");

    mustache::context_internal<std::string> state(scopes_);
    std::string error;
    const mustache::parser<std::string> parser(text_, state, root, error);
    // Each of the library's messages ends with " at " and a place.
    if (const auto at = error.rfind(" at "); at != std::string::npos)
      refuse(std::stoul(error.substr(at + 4)), error.substr(0, at));
    check(root);
    return marked_ + text_.substr(copied_);
  }

 private:
  [[noreturn]] void refuse(std::size_t place, std::string_view why) const {
    const std::string_view before = std::string_view(text_).substr(0, place);
    const auto line = 1 + std::max(std::ranges::count(before, '\n'), std::ranges::count(before, '\r'));
    throw InputError(fmt::format("{}, line {}: {}", source_, line, why));
  }

  void check(const mustache::component<std::string>& parent) {
    using mustache::tag_type;
    for (const auto& part : parent.children) {
      const auto& tag = part.tag;
      if (tag.type == tag_type::partial || tag.type == tag_type::set_delimiter)
        refuse(part.position, "a template has only values, sections and comments");
      if (tag.is_section_begin() || tag.type == tag_type::comment) {
        marked_.append(text_, copied_, part.position - copied_).append(kShownSection);
        copied_ = part.position;
      }
      if (tag.type == tag_type::text || tag.type == tag_type::comment) continue;
      const mustache::data* value = tag.name.empty() ? nullptr : scopes_.get(tag.name);
      if (value == nullptr) {
        refuse(part.position,
               fmt::format("a letter has no \"{}\" at this place; docs/letters.md lists the names", tag.name));
      }
      if (!tag.is_section_begin()) {
        if (!value->is_string())
          refuse(part.position, fmt::format("\"{0}\" is no text; use it as {{{{#{0}}}}}...{{{{/{0}}}}}", tag.name));
      } else if (tag.type == tag_type::section_begin) {
        scopes_.push(value->is_non_empty_list() ? &value->list_value().front() : value);
        check(part);
        scopes_.pop();
      } else {
        check(part);
      }
    }
  }

  const std::string& text_;
  const std::string& source_;
  mustache::context<std::string> scopes_;
  std::string marked_;
  std::size_t copied_ = 0;
};

}  // namespace

CheckedTemplate::CheckedTemplate(const std::string& text, const std::string& source, const mustache::data& example)
    : source_(source), parsed_(TemplateChecker(text, source, example).run(root_)) {
  parsed_.set_custom_escape([](const std::string& value) { return value; });
}

std::string CheckedTemplate::filled(const mustache::data& values) const {
  at_place(source_, [&] { LetterSize(values).add(root_); });
  // The library renders only a template that it may change.
  return mustache::mustache(parsed_).render(values);
}

}  // namespace elsewise
