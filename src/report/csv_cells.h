#pragma once

#include <ostream>
#include <span>
#include <string>
#include <string_view>

namespace elsewise {

/// Quotes cells where that is needed, and keeps a spreadsheet from running them.
void write_csv_line(std::ostream& out, std::span<const std::string> cells);

/// A cell as it was before write_csv_line guarded it.
std::string_view unguarded(std::string_view cell);

}  // namespace elsewise
