#include "suggest/survey.h"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <utility>

#include "numeric/random.h"
#include "space/features/columns.h"
#include "space/features/row_codec.h"
#include "space/rules/inferred.h"

namespace elsewise::suggest {
namespace {

/// Enough to show a column's usual values. A relation is still tested on every row.
constexpr std::size_t kSampleRows = 1000;

/// The table's rows in an order that depends only on the cells that are read.
std::vector<std::size_t> shuffled_rows(const Space& space, const Table& data, const NumberCells& numbers) {
  std::vector<std::pair<std::uint64_t, std::size_t>> keyed(data.size());
  const auto mix = [&](std::size_t row, std::uint64_t bits) {
    keyed[row] = {std::rotl((keyed[row].first ^ bits) * 0x9E3779B97F4A7C15, 29), row};
  };
  const std::vector<std::size_t> places = locate_columns(space.columns, data);
  for (std::size_t input = 0; input < places.size(); ++input) {
    for (std::size_t row = 0; row < data.size(); ++row) {
      std::uint64_t bits = numbers[input].empty() ? 0 : std::bit_cast<std::uint64_t>(numbers[input][row]);
      for (const char byte : numbers[input].empty() ? data.cell(row, places[input]) : "")
        bits = 31 * bits + static_cast<unsigned char>(byte);
      mix(row, bits);
    }
  }
  std::ranges::sort(keyed);
  std::vector<std::size_t> rows(keyed.size());
  std::ranges::transform(keyed, rows.begin(), &std::pair<std::uint64_t, std::size_t>::second);
  Random(0).shuffle(std::span(rows));
  return rows;
}

}  // namespace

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

void Column::set_codes(std::vector<double> values) {
  codes = std::move(values);
  std::erase_if(counts, [&](const ValueCount& count) { return std::ranges::count(codes, count.value) > 0; });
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

Survey::Survey(const Space& features, const Table& data, const NumberCells& numbers, const Rules& given)
    : space(features),
      stated(given),
      rows(data.size()),
      sample_rows(std::min(rows, kSampleRows)),
      table_(data),
      table_rows_(shuffled_rows(features, data, numbers)) {
  for (const std::size_t f : space.display_order()) {
    if (!space.is_read(f)) continue;
    Column& column =
        columns.emplace_back(Column{.name = space.name(f), .feature = f, .is_derived = space.is_derived(f)});
    const auto has_it = [&](const std::vector<std::string>& names) {
      return std::ranges::count(names, column.name) > 0;
    };
    column.is_tied = std::ranges::any_of(stated.together, has_it);
    if (f >= space.numbers.size()) {
      column.levels = space.categories[f - space.numbers.size()].names;
      continue;
    }
    column.number = &space.numbers[f];
    column.cells.resize(rows);
    std::ranges::transform(table_rows_, column.cells.begin(),
                           [&](std::size_t row) { return numbers[column.number->input][row]; });
  }
  read_levels(sample_rows);
  for (Column& column : columns) {
    column.counts = count_sample(column);
    if (const auto own = stated.features.find(column.name); own != stated.features.end())
      column.set_codes(own->second.special);
  }
}

std::vector<ValueCount> Survey::count_sample(const Column& column) const {
  return count_values({column.cells.begin(), column.cells.begin() + static_cast<std::ptrdiff_t>(sample_rows)});
}

void Survey::complete() { read_levels(rows); }

void Survey::read_levels(std::size_t last_row) {
  if (space.categories.empty() || levels_read_ == last_row) return;
  const RowCodec codec(space, table_);
  for (; levels_read_ < last_row; ++levels_read_) {
    // A malformed cell counts as missing here, and is refused when the Dataset is made.
    const std::vector<int> levels = codec.read(table_rows_[levels_read_]).point.levels;
    for (Column& column : columns) {
      if (column.number != nullptr || !column.feature) continue;
      const int level = levels[*column.feature - space.numbers.size()];
      column.cells.push_back(level < 0 ? std::nan("") : level);
    }
  }
}

FeatureRules& Survey::propose(const Column& column, std::string_view key, std::string evidence) {
  found.inferred[mark_of_feature(column.name, key)] = std::move(evidence);
  return found.features[column.name];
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
