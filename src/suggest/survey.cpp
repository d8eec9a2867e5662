#include "suggest/survey.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <numeric>
#include <random>

#include "elsewise/error.h"
#include "space/features/row_codec.h"

namespace elsewise::suggest {

std::size_t Column::ordinary_rows() const {
  std::size_t sum = 0;
  for (const ValueCount& count : counts) sum += count.rows;
  return sum;
}

double Column::quantile(double share) const {
  double left = share * static_cast<double>(ordinary_rows());
  for (const ValueCount& count : counts) {
    left -= static_cast<double>(count.rows);
    if (left <= 0) return count.value;
  }
  return counts.back().value;
}

std::vector<ValueCount> count_values(std::vector<double> cells) {
  std::erase_if(cells, [](double cell) { return std::isnan(cell); });
  std::ranges::sort(cells);
  std::vector<ValueCount> counts;
  for (const double cell : cells) {
    if (counts.empty() || counts.back().value != cell) counts.push_back({cell, 0});
    ++counts.back().rows;
  }
  return counts;
}

Survey::Survey(const Space& features, const Table& data, Suggestions& suggestions)
    : space(features), table(data), rows(data.size()), table_rows(rows), found(suggestions) {
  std::iota(table_rows.begin(), table_rows.end(), 0);
  std::seed_seq seed{rows};
  std::ranges::shuffle(table_rows, std::mt19937_64(seed));

  const std::size_t numbers = space.numbers.size();
  std::vector cells(space.size(), std::vector<double>(rows));
  const RowCodec codec(space, data);
  for (std::size_t row = 0; row < rows; ++row) {
    const auto reading = codec.read(table_rows[row]);
    if (reading.malformed) throw InputError(reading.fault);
    for (std::size_t f = 0; f < space.size(); ++f)
      cells[f][row] = f < numbers ? reading.point.numbers[f] : reading.point.levels[f - numbers];
    for (const std::size_t f : reading.missing) cells[f][row] = std::nan("");
    is_complete.push_back(reading.missing.empty());
  }
  for (const std::size_t f : space.display_order()) {
    Column& column = columns.emplace_back();
    column.name = space.name(f);
    if (f < numbers) {
      column.number = f;
    } else {
      column.levels = space.categories[f - numbers].names;
    }
    column.cells = std::move(cells[f]);
    column.counts = count_values(column.cells);
    column.has_missing = column.ordinary_rows() < rows;
  }
}

FeatureRules& Survey::propose(const Column& column, std::string_view key, std::string evidence) {
  found.evidence[fmt::format("features.{}.{}", column.name, key)].push_back(std::move(evidence));
  return found.rules.features[column.name];
}

std::string in_expression(const std::string& name) {
  constexpr std::string_view kPlain = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_";
  constexpr std::array<std::string_view, 4> kWords{"and", "or", "not", "in"};
  const bool is_plain = !name.empty() && name.front() > '9' && name.find_first_not_of(kPlain) == std::string::npos;
  if (is_plain && std::ranges::count(kWords, folded(name)) == 0) return name;
  std::string text = "`";
  for (const char letter : name) {
    if (letter == '`' || letter == '\\') text += '\\';
    text += letter;
  }
  return text + '`';
}

}  // namespace elsewise::suggest
