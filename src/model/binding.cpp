#include "model/binding.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <string_view>

#include "table/cell.h"
#include "table/names.h"

namespace elsewise {
namespace {

template <class Key>
int place_under(const std::map<Key, int>& places, const Key& key) {
  const auto found = places.find(key);
  return found == places.end() ? -1 : found->second;
}

std::vector<int> places_of_texts(const ModelInput& column, const Category& category) {
  std::map<std::string_view, int> known;
  for (int place = 0; place < std::ssize(column.levels); ++place) known.emplace(column.levels[place], place);
  std::vector<int> places;
  places.reserve(category.names.size());
  for (const std::string_view name : category.names) places.push_back(place_under(known, name));
  return places;
}

std::vector<int> places_of_numbers(const ModelInput& column, const Category& category) {
  std::map<double, int> known;
  std::map<double, int> stored;
  for (int place = 0; place < std::ssize(column.levels); ++place) {
    const double key = parse_number(column.levels[place]).value_or(0);
    known.emplace(key, place);
    if (column.casts_cells) stored.emplace(as_stored(key, column.storage), place);
  }
  std::vector<int> places;
  for (const Level& level : category.levels) {
    const double value = level.values.front();
    const double cast = column.storage == Storage::integer ? std::trunc(value) : as_stored(value, column.storage);
    places.push_back(known.contains(value) ? known.at(value) : place_under(stored, cast));
  }
  return places;
}

/// The place of each of the category's levels among a Map's own. A text file may spell one loosely, but not where the
/// data has another level that could be meant.
std::vector<int> places_among(std::span<const std::string> own, const Category& category) {
  const LevelIndex index(own);
  std::vector<int> places;
  std::vector<int> claims(own.size());
  for (const std::string& name : category.names) {
    if (const int place = places.emplace_back(index.find(name).value_or(-1)); place >= 0) ++claims[place];
  }
  for (std::size_t l = 0; l < places.size(); ++l) {
    if (places[l] >= 0 && claims[places[l]] > 1 && own[places[l]] != category.names[l]) places[l] = -1;
  }
  return places;
}

}  // namespace

Binding::Binding(const Signature& signature, const Space& space, const Dataset& data,
                 std::span<const std::size_t> missing, std::span<const std::size_t> columns)
    : signature_(signature), space_(space), data_(data), missing_(missing), places_(signature.inputs.size()) {
  const std::vector<std::size_t> by_column = space.features_by_input();
  for (std::size_t input = 0; input < places_.size(); ++input) {
    features_.push_back(by_column[columns_.emplace_back(columns.empty() ? input : columns[input])]);
    if (features_[input] < space.numbers.size()) continue;
    const Category& category = space.categories[features_[input] - space.numbers.size()];
    places_[input] = (category.is_text() ? places_of_texts : places_of_numbers)(signature.inputs[input], category);
  }
}

std::vector<Storage> Binding::storages() const {
  std::vector<Storage> all(space_.numbers.size(), Storage::float64);
  for (std::size_t input = 0; input < features_.size(); ++input) {
    if (features_[input] < all.size()) all[features_[input]] = signature_.inputs[input].storage;
  }
  return all;
}

bool Binding::is_missing(const Map& map) const { return std::ranges::count(missing_, feature(map)) > 0; }

double Binding::when_missing(const Map& map) const {
  const auto& levels = signature_.inputs[map.input].levels;
  const auto level = std::ranges::find(levels, kMissingLevel);
  const bool is_level = level != levels.end() && map.has_codes();
  return is_level ? through(map.steps, map.code_at(static_cast<int>(level - levels.begin()))) : map.of_missing();
}

std::optional<std::string> Binding::refused_level(std::size_t input) const {
  const ModelInput& column = signature_.inputs[input];
  const auto unknown = std::ranges::find(places_[input], -1);
  if (column.levels.empty() || column.takes_unknown || unknown == places_[input].end()) return std::nullopt;
  return space_.categories[features_[input] - space_.numbers.size()].names[unknown - places_[input].begin()];
}

std::vector<double> Binding::by_level(const Map& map) const {
  const Category& category = space_.categories[feature(map) - space_.numbers.size()];
  const auto member = std::ranges::find(category.inputs, columns_[map.input]) - category.inputs.begin();
  const std::vector<int> own = map.levels.empty() ? std::vector<int>() : places_among(map.levels, category);
  std::vector<double> values;
  for (std::size_t l = 0; l < category.levels.size(); ++l) {
    const double plain = category.is_text() ? 0 : as_stored(category.levels[l].values[member], storage(map));
    const int place = map.levels.empty() ? places_[map.input][l] : own[l];
    values.push_back(through(map.steps, map.has_codes() ? map.code_at(place) : plain));
  }
  return values;
}

}  // namespace elsewise
