#pragma once

#include <ostream>
#include <string>
#include <string_view>
#include <vector>

namespace elsewise {

/// Text that is safe on a terminal: control characters, and those that reorder a line, become \xNN.
std::string printable(std::string_view text);

/// Writes lines of cells with their columns aligned, each made printable.
void write_aligned(std::ostream& out, std::string_view indent, const std::vector<std::vector<std::string>>& lines);

}  // namespace elsewise
