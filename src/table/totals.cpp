#include "table/totals.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "table/names.h"
#include "table/number_reader.h"
#include "table/origin.h"

namespace elsewise {
namespace {

/// A spreadsheet sums the values that it holds, but saves them rounded as it shows them.
constexpr double kTotalTolerance = 1e-3;

NumberReader reader_with_mark(char decimal) {
  const auto origin = std::make_shared<Origin>();
  origin->format.decimal = decimal;
  return {Origin::table({}, "", origin), {}};
}

struct ColumnSum {
  std::size_t column = 0;
  const NumberReader* reader = nullptr;
  double stated = 0;
  double sum = 0;
  std::size_t terms = 0;  ///< That are not zero.
};

}  // namespace

bool has_word_for_total(const Record& line) {
  // Not parts of other words: "consumer" and "summer" are ordinary levels.
  constexpr std::array<std::string_view, 19> kWords{
      "total",         "totals", "grand total", "subtotal",       "sum",   "totale", "totaal", "total général",
      "total general", "summe",  "gesamt",      "gesamtergebnis", "somme", "suma",   "summa",  "итого",
      "合计",          "总计",   "合計"};
  return std::ranges::any_of(line.cells, [&](const std::string& cell) {
    const std::string text = folded(std::string_view(cell).substr(0, cell.find_first_of(":(")));
    return std::ranges::any_of(kWords, [&](std::string_view word) { return text == folded(word); });
  });
}

bool sums_a_column(const Record& last, const std::function<const Record*()>& next_row) {
  // Which columns settle the decimal mark depends on the model, so both marks are tried.
  const std::array readers{reader_with_mark('.'), reader_with_mark(',')};
  std::vector<ColumnSum> sums;
  for (const NumberReader& reader : readers) {
    for (std::size_t c = 0; c < last.cells.size(); ++c) {
      if (const auto stated = reader.read(last.cells[c]))
        sums.push_back({.column = c, .reader = &reader, .stated = *stated});
    }
  }
  for (const Record* row = nullptr; (row = next_row()) != nullptr && row->line < last.line;) {
    for (ColumnSum& one : sums) {
      const double value = one.column < row->cells.size() ? one.reader->read(row->cells[one.column]).value_or(0) : 0;
      one.sum += value;
      one.terms += value != 0 ? 1 : 0;
    }
  }
  return std::ranges::any_of(sums, [](const ColumnSum& one) {
    return one.terms > 1 && std::abs(one.sum - one.stated) < kTotalTolerance * std::abs(one.stated);
  });
}

}  // namespace elsewise
