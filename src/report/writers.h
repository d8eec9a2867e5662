#pragma once

#include <ostream>
#include <span>

#include "elsewise/report.h"

namespace elsewise {

void write_text(std::ostream& out, const Table& rows, std::span<const Explanation> results);
void write_csv(std::ostream& out, const Table& rows, std::span<const Explanation> results,
               std::span<const std::string> ranged);
/// Quotes cells where that is needed, and keeps a spreadsheet from running them.
void write_csv_line(std::ostream& out, std::span<const std::string> cells);
void write_json(std::ostream& out, const Table& rows, std::span<const Explanation> results);

}  // namespace elsewise
