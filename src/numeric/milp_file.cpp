// COIN-OR's own writers round to a few digits. These write the shortest text that reads back as the same double.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "numeric/milp.h"

namespace elsewise {
namespace {

void write_comments(std::ostream& out, const Milp& milp, char mark) {
  for (std::string comment : milp.comments) {
    std::ranges::replace_if(
        comment, [](char c) { return static_cast<unsigned char>(c) < ' '; }, ' ');
    out << mark << ' ' << comment << '\n';
  }
}

void write_terms(std::ostream& out, const Milp& milp, std::span<const Sum::Term> terms) {
  // Readers limit the length of a line, and want at least one term.
  constexpr std::size_t kTermsInLine = 4;
  if (terms.empty()) out << " 0 " << milp.variables.front().name;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    out << fmt::format("{} {:+} {}", i > 0 && i % kTermsInLine == 0 ? "\n  " : "", terms[i].factor,
                       milp.variables[terms[i].variable].name);
  }
}

}  // namespace

void write_lp(std::ostream& out, const Milp& milp) {
  write_comments(out, milp, '\\');
  std::vector<Sum::Term> costs;
  for (const double cost : milp.costs()) costs.push_back({costs.size(), cost});
  out << "Minimize\n distance:";
  write_terms(out, milp, costs);
  out << "\nSubject To\n";
  for (std::size_t r = 0; r < milp.rows.size(); ++r) {
    out << " row" << r << ':';
    write_terms(out, milp, milp.rows[r].terms);
    out << fmt::format(" {} {}\n", milp.rows[r].is_equality ? "=" : ">=", milp.rows[r].floor + 0.0);
  }
  out << "Bounds\n";
  for (const auto& [name, bounds, is_integer] : milp.variables) {
    out << fmt::format(" {} <= {} <= {}\n", bounds.low, name, bounds.high);
  }
  out << "Generals\n";
  for (const auto& variable : milp.variables) {
    if (variable.is_integer) out << ' ' << variable.name << '\n';
  }
  out << "End\n";
}

void write_mps(std::ostream& out, const Milp& milp) {
  write_comments(out, milp, '*');
  out << "NAME elsewise FREE\nROWS\n N distance\n";
  std::vector<std::vector<std::pair<std::size_t, double>>> columns(milp.variables.size());
  for (std::size_t r = 0; r < milp.rows.size(); ++r) {
    out << (milp.rows[r].is_equality ? " E row" : " G row") << r << '\n';
    for (const auto& [variable, factor] : milp.rows[r].terms) columns[variable].emplace_back(r, factor);
  }
  out << "COLUMNS\n";
  const std::vector<double> costs = milp.costs();
  for (std::size_t j = 0; j < columns.size(); ++j) {
    const Milp::Variable& variable = milp.variables[j];
    if (variable.is_integer) out << " marker 'MARKER' 'INTORG'\n";
    out << fmt::format(" {} distance {}\n", variable.name, costs[j]);
    for (const auto& [r, factor] : columns[j]) out << fmt::format(" {} row{} {}\n", variable.name, r, factor);
    if (variable.is_integer) out << " marker 'MARKER' 'INTEND'\n";
  }
  out << "RHS\n";
  for (std::size_t r = 0; r < milp.rows.size(); ++r)
    out << fmt::format(" floor row{} {}\n", r, milp.rows[r].floor + 0.0);
  out << "BOUNDS\n";
  for (const auto& [name, bounds, is_integer] : milp.variables) {
    out << fmt::format(" LO bound {0} {1}\n UP bound {0} {2}\n", name, bounds.low, bounds.high);
  }
  out << "ENDATA\n";
}

}  // namespace elsewise
