#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "elsewise/error.h"
#include "elsewise/report.h"
#include "report/answer_writers.h"
#include "report/csv_cells.h"
#include "report/row_lists.h"
#include "report/terminal.h"
#include "report/wording.h"
#include "table/cell.h"

namespace elsewise {
namespace {

std::string_view verdict_on(const Reasons& one) { return one.is_rejected() ? "rejected" : name(one.row.status); }

/// What stands in place of a row's reasons, if it has none.
std::string instead_of_reasons(const Reasons& one) {
  return one.row.status == Status::already ? "the row is accepted as it is" : one.row.note;
}

std::vector<std::string> reason_line(const Reason& reason, std::size_t rank) {
  std::string shortfall = reason.kind == Reason::Kind::policy ? "(policy)" : "(model)";
  if (reason.shortfall) shortfall = fmt::format("{:.4g}", *reason.shortfall);
  if (reason.error > 0) shortfall += fmt::format(" ± {:.2g}", reason.error);
  std::vector<std::string> words{reason.code, reason.text == reason.name ? "" : reason.text,
                                 reason.is_missing ? "(no information)" : ""};
  std::erase(words, "");
  return {std::to_string(rank), reason.name, shortfall, fmt::format("{:.0f}%", 100 * reason.recovers),
          fmt::format("{}", fmt::join(words, " "))};
}

void write_reasons_text(std::ostream& out, const Table& rows, std::span<const Reasons> all) {
  for (std::size_t row = 0; row < all.size(); ++row) {
    out << row_heading(rows.columns(), row, all[row].row, verdict_on(all[row])) << '\n';
    std::vector<std::vector<std::string>> lines{{"rank", "reason", "shortfall", "recovers"}};
    for (const Reason& reason : all[row].reasons) {
      lines.push_back(reason_line(reason, lines.size()));
      if (lines.back().back().empty()) lines.back().pop_back();
    }
    if (lines.size() > 1) write_aligned(out, "  ", lines);
    if (!all[row].row.note.empty()) out << "  " << printable(all[row].row.note) << '\n';
    out << '\n';
  }
  out << criterion_line(criterion_in(all));
}

void write_reasons_csv(std::ostream& out, std::span<const Reasons> all) {
  using Cells = std::vector<std::string>;
  write_csv_line(out, Cells{"row", "rank", "reason", "code", "text", "shortfall", "error", "missing", "recovers"});
  for (std::size_t row = 0; row < all.size(); ++row) {
    if (all[row].reasons.empty())
      write_csv_line(out, Cells{std::to_string(row), "", "", "", instead_of_reasons(all[row]), "", "", "", ""});
    std::size_t rank = 0;
    for (const Reason& reason : all[row].reasons) {
      write_csv_line(
          out, Cells{std::to_string(row), std::to_string(++rank), reason.name, reason.code, reason.text,
                     reason.shortfall ? spell(*reason.shortfall) : "", reason.shortfall ? spell(reason.error) : "",
                     reason.is_missing ? "true" : "false", spell(reason.recovers)});
    }
  }
}

Json reasons_json(std::span<const Reason> reasons) {
  constexpr std::array kKinds{"policy", "model", "features"};
  Json all = Json::array();
  for (const Reason& reason : reasons) {
    all.push_back({{"rank", all.size() + 1},
                   {"reason", reason.name},
                   {"code", reason.code.empty() ? Json() : Json(reason.code)},
                   {"text", reason.text},
                   {"shortfall", or_null(reason.shortfall)},
                   {"error", reason.shortfall ? Json(reason.error) : Json()},
                   {"missing", reason.is_missing},
                   {"recovers", reason.recovers},
                   {"kind", kKinds.at(static_cast<std::size_t>(reason.kind))},
                   {"features", reason.features}});
  }
  return all;
}

}  // namespace

void write_reasons(std::ostream& out, Format format, const Description& description, const Options& options,
                   const Table& rows, std::span<const Reasons> reasons) {
  if (format == Format::html) throw InputError("reasons are written as .csv or .json");
  if (reasons.size() != rows.size()) throw InputError("there must be one result for each row");
  if (format == Format::text) return write_reasons_text(out, rows, reasons);
  if (format == Format::csv) return write_reasons_csv(out, reasons);
  write_rows_json(out, description, options, reasons, [&](std::size_t row) {
    const Reasons& one = reasons[row];
    return Json{{"row", row},
                {"status", verdict_on(one)},
                {"note", one.reasons.empty() ? instead_of_reasons(one) : one.row.note},
                {"score", one.is_rejected() ? Json(one.score) : Json()},
                {"reference_score", one.is_rejected() ? Json(one.reference_score) : Json()},
                {"reasons", reasons_json(one.reasons)}};
  });
}

}  // namespace elsewise
