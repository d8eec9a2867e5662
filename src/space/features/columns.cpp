#include "space/features/columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <optional>

#include "elsewise/error.h"
#include "table/cell.h"
#include "table/message.h"
#include "table/names.h"
#include "table/number_reader.h"

namespace elsewise {
namespace {

/// The name that skl2onnx gives a column's input: `a/b` becomes `a_b`, and `2nd` becomes `_2nd`.
std::string exported_name(std::string_view column) {
  std::string name(trim(column));
  for (char& c : name) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < 0x80 && std::isalnum(byte) == 0 && c != '+') c = '_';
  }
  return !name.empty() && name[0] >= '0' && name[0] <= '9' ? "_" + name : name;
}

std::optional<std::size_t> find_column(const std::string& name, const Table& table) {
  const auto& columns = table.columns();
  std::vector<std::string> exported;
  auto found = find_name(name, columns);
  const auto& spellings = found ? columns : exported;
  if (!found) {
    std::ranges::transform(columns, std::back_inserter(exported), exported_name);
    found = find_name(exported_name(name), exported);
  }
  if (!found) return std::nullopt;
  if (std::ranges::count(spellings, spellings[*found]) > std::ranges::count(columns, columns[*found]) ||
      differs_from_a_namesake(table, *found)) {
    throw InputError(fmt::format("{}: more than one column is named \"{}\"", table.source(), name));
  }
  return found;
}

/// The flags that may serve a file whose header lacks one of the `names`, to end a message with.
std::string header_hints(std::span<const std::string> names, const Table& table) {
  const Origin* origin = Origin::of(table).get();
  if (origin == nullptr) return {};
  if (!origin->has_header) return "; these are the names that --columns gave";
  const auto is_there = [&](const std::string& name) { return find_name(name, table.columns()).has_value(); };
  const bool may_be_a_row =
      std::ranges::none_of(names, is_there) || std::ranges::any_of(table.columns(), looks_like_number);
  return fmt::format("{}{}", table.columns().size() == 1 ? "; name the cells' separator with --separator" : "",
                     may_be_a_row ? "; if the file has no header, name its columns with --columns" : "");
}

std::vector<std::string> matrix_columns(const Signature& signature, const Table& data,
                                        std::span<const std::string> shared_with) {
  std::vector<std::string> shared;
  for (const auto& column : data.columns()) {
    // A column with no name is the index that pandas or R wrote, or that pandas read back.
    const bool is_index = trim(column).empty() || column.starts_with("Unnamed: ");
    if (is_index || std::ranges::count(shared, column) > 0) continue;
    if (shared_with.empty() || find_name(column, shared_with)) shared.push_back(column);
  }
  if (shared.size() != signature.inputs.size()) {
    throw OptionError("the model takes a matrix of {} columns, but {} {} ({}); name them with `features=...`{}",
                      signature.inputs.size(), shared_with.empty() ? "the data has" : "the tables share", shared.size(),
                      quoted_list(shared), shared.size() <= 1 ? header_hints({}, data) : "");
  }
  return shared;
}

}  // namespace

std::vector<std::string> input_columns(const Signature& signature, const Table& data,
                                       std::span<const std::string> features,
                                       std::span<const std::string> shared_with) {
  const auto& inputs = signature.inputs;
  std::vector<std::string> names(features.begin(), features.end());
  const bool lone_named_input = inputs.size() == 1 && find_column(inputs[0].name, data);
  if (!signature.is_matrix && !names.empty()) {
    throw OptionError("`features` is for a model with one matrix input; this model names its columns itself");
  }
  if (names.empty() && (!signature.is_matrix || lone_named_input)) {
    for (const auto& input : inputs) names.push_back(input.name);
  }
  if (names.empty()) names = matrix_columns(signature, data, shared_with);
  if (names.size() != inputs.size()) {
    throw OptionError("`features` names {} columns, but the model takes {}", names.size(), inputs.size());
  }
  const auto places = locate_columns(names, data);
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = trim(data.columns()[places[i]]);
  return names;
}

std::vector<std::size_t> locate_columns(std::span<const std::string> names, const Table& table,
                                        std::span<const std::string> unread) {
  std::vector<std::size_t> places;
  for (const auto& name : names) {
    const auto found = find_column(name, table);
    if (!found) {
      throw InputError(fmt::format("{}: the header has no column \"{}\", which {}{}{}", table.source(), name,
                                   std::ranges::count(unread, name) > 0 ? "the rules need" : "the model needs",
                                   nearest_hint(name, table.columns()), header_hints(names, table)));
    }
    if (std::ranges::count(places, *found) > 0) {
      throw InputError(fmt::format("{}: column \"{}\" would feed two inputs of the model", table.source(), name));
    }
    places.push_back(*found);
  }
  return places;
}

}  // namespace elsewise
