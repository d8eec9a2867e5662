#include <fmt/format.h>

#include <algorithm>

#include "elsewise/error.h"
#include "elsewise/report.h"
#include "report/csv_cells.h"
#include "report/json.h"
#include "report/terminal.h"
#include "report/wording.h"
#include "table/cell.h"

namespace elsewise {
namespace {

std::vector<std::pair<std::string, std::optional<double>>> figures_of(const Evaluation& one) {
  return {{"answered", one.answered}, {"distance", one.distance}, {"changes", one.changes},
          {"outliers", one.outliers}, {"seconds", one.seconds},   {"setup_seconds", one.setup_seconds},
          {"gap", one.gap},           {"alpha", one.alpha},       {"beta", one.beta},
          {"gamma", one.gamma},       {"delta", one.delta}};
}

}  // namespace

void write_evaluations(std::ostream& out, Format format, std::span<const Evaluation> evaluations) {
  if (format == Format::html) throw InputError("an evaluation is written as .csv or .json");
  std::vector<std::vector<std::string>> lines{{"method", "rules", "rows"}};
  for (const auto& figure : figures_of({})) lines.front().push_back(figure.first);
  auto list = Json::array();
  for (const Evaluation& one : evaluations) {
    lines.push_back({one.method, one.rules, std::to_string(one.rows)});
    list.push_back({{"method", one.method}, {"rules", one.rules}, {"rows", one.rows}});
    for (const auto& [key, value] : figures_of(one)) {
      list.back()[key] = or_null(value);
      if (format == Format::text) lines.back().push_back(value ? fmt::format("{:.3g}", *value) : "-");
      if (format == Format::csv) lines.back().push_back(value ? spell(*value) : "");
    }
  }
  if (format == Format::text) {
    write_aligned(out, "", lines);
    // Rules with policies ask for more than the others.
    std::vector<std::string> said;
    for (const Evaluation& one : evaluations) {
      if (std::ranges::count(said, one.criterion) == 0) said.push_back(one.criterion);
    }
    for (const std::string& criterion : said) {
      const std::string& rules = std::ranges::find(evaluations, criterion, &Evaluation::criterion)->rules;
      out << criterion_line(said.size() == 1 ? criterion : fmt::format("{} (as under {})", criterion, rules));
    }
  }
  if (format == Format::json) out << dump(list, 1) << '\n';
  if (format != Format::csv) return;
  for (const auto& line : lines) write_csv_line(out, line);
}

}  // namespace elsewise
