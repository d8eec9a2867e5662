#pragma once

#include <ostream>
#include <string>
#include <string_view>
#include <vector>

namespace elsewise {

/// Writes lines of cells with their columns aligned, each made printable.
void write_aligned(std::ostream& out, std::string_view indent, const std::vector<std::vector<std::string>>& lines);

}  // namespace elsewise
