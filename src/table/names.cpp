#include "table/names.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "table/cell.h"

namespace elsewise {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter == b[j - 1] ? 0 : 1)});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

}  // namespace

std::optional<std::size_t> find_name(std::string_view name, std::span<const std::string> valid) {
  if (const auto exact = std::ranges::find(valid, name); exact != valid.end()) return exact - valid.begin();
  const std::string wanted = lower_case(trim(name));
  const auto alike = [&](const std::string& other) { return lower_case(trim(other)) == wanted; };
  if (std::ranges::count_if(valid, alike) != 1) return std::nullopt;
  return std::ranges::find_if(valid, alike) - valid.begin();
}

std::string nearest_hint(std::string_view name, std::span<const std::string> valid) {
  if (valid.empty()) return {};
  const std::string wanted = lower_case(name);
  const auto nearest = std::ranges::min_element(
      valid, {}, [&](const std::string& other) { return edit_distance(wanted, lower_case(other)); });
  return fmt::format("; the nearest is \"{}\"", *nearest);
}

std::string quoted_list(std::span<const std::string> names) {
  constexpr std::size_t kMost = 30;
  if (names.empty()) return "none";
  const auto shown = names.first(std::min(kMost, names.size()));
  const std::string list = fmt::format("\"{}\"", fmt::join(shown, "\", \""));
  return names.size() > kMost ? fmt::format("{} and {} more", list, names.size() - kMost) : list;
}

}  // namespace elsewise
