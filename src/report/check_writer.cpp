#include <fmt/format.h>

#include <algorithm>

#include "elsewise/explainer.h"
#include "elsewise/report.h"
#include "report/csv_cells.h"
#include "report/json.h"
#include "report/terminal.h"
#include "report/wording.h"

namespace elsewise {
namespace {

void write_check_text(std::ostream& out, const Check& check) {
  for (const std::string& input : check.changed) {
    out << (input == "other models"
                ? "The answers were made for other models too, of which one is absent or has other settings.\n"
                : fmt::format("The SHA-256 of the {} is not the one that was saved with the answers.\n", input));
  }
  for (const Check::Verdict& verdict : check.verdicts) {
    if (verdict.note.empty()) continue;
    out << fmt::format("Row {}, option {}: {}: {}\n", verdict.row, verdict.option,
                       verdict.passed ? "passes, but note" : "fails", printable(verdict.note));
  }
  for (const auto& [model, accepted, answers] : check.acceptances) {
    if (answers == 0) continue;
    out << fmt::format("{} accepts {} of {} answers ({:.1f}%).\n",
                       model.empty() ? "The first model" : printable(fmt::format("\"{}\"", model)), accepted, answers,
                       100.0 * static_cast<double>(accepted) / static_cast<double>(answers));
  }
  const auto passed = std::ranges::count(check.verdicts, true, &Check::Verdict::passed);
  out << criterion_line(check.criterion)
      << fmt::format("Answers: {} passed, {} failed", passed, std::ssize(check.verdicts) - passed);
  if (check.without_answer > 0) out << fmt::format(". Rows without one, not checked: {}", check.without_answer);
  out << '\n';
}

}  // namespace

void write_check(std::ostream& out, Format format, const Check& check) {
  if (format == Format::html) throw InputError("a check is written as .csv or .json");
  if (format == Format::text) return write_check_text(out, check);
  if (format == Format::csv) {
    write_csv_line(out, std::vector<std::string>{"row", "option", "passed", "note"});
    for (const auto& [row, option, passed, note] : check.verdicts)
      write_csv_line(out, std::vector{std::to_string(row), std::to_string(option), fmt::to_string(passed), note});
    return;
  }
  Json answers = Json::array();
  for (const auto& [row, option, passed, note] : check.verdicts)
    answers.push_back({{"row", row}, {"option", option}, {"passed", passed}, {"note", note}});
  Json json{{"format_version", kFormatVersion},       {"version", version()},
            {"criterion", check.criterion},           {"changed", check.changed},
            {"without_answer", check.without_answer}, {"answers", answers}};
  for (const auto& [model, accepted, all] : check.acceptances)
    json["models"].push_back(
        {{"name", model.empty() ? Json() : Json(model)}, {"accepted", accepted}, {"answers", all}});
  out << dump(json, 1) << '\n';
}

}  // namespace elsewise
