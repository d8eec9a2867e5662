#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "elsewise/report.h"
#include "report/csv_cells.h"
#include "report/json.h"
#include "report/page.h"
#include "report/terminal.h"

namespace elsewise {
namespace {

/// Of the changes and the blockers, a terminal gets only the most frequent.
constexpr std::size_t kMostLines = 8;

constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kSections{
    {{"rows", "Rows"},
     {"outcome", "Of the rejected rows"},
     {"cost", "Cost of the way out"},
     {"change", "Changes asked for, of the rows with a way out"},
     {"blocker", "Rules whose removal alone gives an answer, of the rows without one"},
     {"gap", "Difference from all other groups"}}};

Json to_json(const Audit::Figure& figure) {
  return {{"group", or_null(figure.group)},
          {"section", figure.section},
          {"item", figure.item},
          {"detail", figure.detail},
          {"count", figure.count},
          {"total", figure.total},
          {"value", or_null(figure.value)},
          {"low", figure.interval ? Json(figure.interval->low) : Json()},
          {"high", figure.interval ? Json(figure.interval->high) : Json()},
          {"significant", figure.is_significant()}};
}

std::string shown(const Audit::Figure& figure, double value) {
  const bool is_cost = figure.section == "cost" || (figure.section == "gap" && figure.item == "q50");
  if (figure.section == "gap")
    return is_cost ? fmt::format("{:+.3g}", value) : fmt::format("{:+.1f} points", 100 * value);
  return is_cost ? fmt::format("{:.3g}", value) : fmt::format("{:.1f}%", 100 * value);
}

std::vector<std::string> text_line(const Audit::Figure& figure) {
  const bool is_share = figure.section != "cost" && figure.section != "gap";
  const auto& interval = figure.interval;
  return {fmt::format("{}{}{}", figure.item, figure.detail.empty() ? "" : ": ", figure.detail),
          is_share ? fmt::format("{} of {}", figure.count, figure.total) : "",
          figure.value ? shown(figure, *figure.value) : "-",
          interval ? fmt::format("({} to {})", shown(figure, interval->low), shown(figure, interval->high)) : "",
          figure.is_significant() ? "beyond chance" : ""};
}

void write_group(std::ostream& out, const Audit& audit, const std::optional<std::string>& group) {
  out << (group ? printable(fmt::format(R"({} = "{}")", audit.by, *group)) : "All rows") << '\n';
  for (const auto& [section, title] : kSections) {
    std::vector<std::vector<std::string>> lines;
    for (const Audit::Figure& figure : audit.figures) {
      if (figure.group == group && figure.section == section) lines.push_back(text_line(figure));
    }
    if (lines.empty()) continue;
    const std::size_t all = lines.size();
    lines.resize(std::min(all, kMostLines));
    out << "  " << title << '\n';
    write_aligned(out, "    ", lines);
    if (all > lines.size()) out << fmt::format("    and {} more\n", all - lines.size());
  }
  out << '\n';
}

void write_audit_text(std::ostream& out, const Options& options, const Audit& audit) {
  std::vector<std::string> differing;
  bool has_undecided = false;
  for (const Audit::Figure& figure : audit.figures) {
    if (figure.section == "rows" && figure.item == "rejected") write_group(out, audit, figure.group);
    if (figure.is_significant())
      differing.push_back(fmt::format(R"("{}" in {})", figure.group.value_or(""), figure.item));
    has_undecided = has_undecided || (figure.section == "outcome" && figure.item == "undecided" && figure.count > 0);
  }
  out << "Brackets hold 95% confidence intervals.\n";
  if (has_undecided)
    out << fmt::format("Undecided rows may have a way out; try {}.\n",
                       options.prove ? "a longer --time-limit" : "--prove");
  if (audit.by.empty()) return;
  out << (differing.empty() ? "No gap between the groups is beyond chance."
                            : printable(fmt::format("Gaps beyond chance: {}.", fmt::join(differing, ", "))))
      << '\n';
}

void write_audit_csv(std::ostream& out, const Audit& audit) {
  std::vector<std::string> header{"by"};
  const Json example = to_json(Audit::Figure{});
  for (const auto& field : example.items()) header.push_back(field.key());
  write_csv_line(out, header);
  for (const Audit::Figure& figure : audit.figures) {
    // An empty `by` tells all rows together from the group whose cell is empty.
    std::vector<std::string> cells{figure.group ? audit.by : ""};
    for (const Json& value : to_json(figure))
      cells.push_back(value.is_string() ? value.get<std::string>() : value.is_null() ? "" : dump(value));
    write_csv_line(out, cells);
  }
}

}  // namespace

void write_audit(std::ostream& out, Format format, const Description& description, const Options& options,
                 const Audit& audit) {
  if (format == Format::text) return write_audit_text(out, options, audit);
  if (format == Format::csv) return write_audit_csv(out, audit);
  Json json = run_record(description, options);
  json["by"] = audit.by.empty() ? Json() : Json(audit.by);
  for (const Audit::Figure& figure : audit.figures) json["figures"].push_back(to_json(figure));
  if (format == Format::json) {
    out << dump(json, 1) << '\n';
    return;
  }
  open_page(out, Page::audit);
  out << for_page(dump(json));
  close_page(out, Page::audit);
}

}  // namespace elsewise
