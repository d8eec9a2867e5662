#include "elsewise/report.h"

#include <fmt/format.h>

#include <array>

#include "elsewise/error.h"
#include "report/writers.h"
#include "table/cell.h"

namespace elsewise {

Format format_of(const std::filesystem::path& path) {
  const std::string extension = lower_case(path.extension().string());
  if (extension == ".csv") return Format::csv;
  if (extension == ".json") return Format::json;
  throw InputError(fmt::format("{}: the name must end in .csv or .json", path.string()));
}

void write_answers(std::ostream& out, Format format, const Table& rows, std::span<const Explanation> results,
                   std::span<const std::string> ranged) {
  if (format == Format::text) write_text(out, rows, results);
  if (format == Format::csv) write_csv(out, rows, results, ranged);
  if (format == Format::json) write_json(out, rows, results);
}

std::string_view name(Status status) {
  constexpr std::array kNames{"already", "found", "optimal", "impossible", "not_found", "bad_row"};
  return kNames.at(static_cast<std::size_t>(status));
}

}  // namespace elsewise
