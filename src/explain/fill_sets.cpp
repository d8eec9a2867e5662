#include "explain/fill_sets.h"

#include <algorithm>
#include <utility>

namespace elsewise {

FillSets::FillSets(std::vector<Fill> fills, Norm norm) : fills_(std::move(fills)), norm_(norm) {
  std::ranges::stable_sort(fills_, {}, &Fill::length);
  if (!fills_.empty()) add({0});
}

void FillSets::add(std::vector<std::size_t> places) {
  Distance distance;
  for (const std::size_t place : places)
    distance = {accumulate(norm_, distance.value, fills_[place].length), distance.tie + fills_[place].length};
  distance.value = root(norm_, distance.value);
  waiting_.emplace(distance, std::move(places));
}

std::vector<std::size_t> FillSets::take() {
  const std::vector<std::size_t> places = waiting_.extract(waiting_.begin()).value().second;
  // Each set comes from exactly one that is no dearer: by a further cell after its last, or in place of that.
  if (const std::size_t next = places.back() + 1; next < fills_.size()) {
    std::vector<std::size_t> other = places;
    other.back() = next;
    add(other);
    other.insert(other.end() - 1, places.back());
    add(std::move(other));
  }
  std::vector<std::size_t> features;
  features.reserve(places.size());
  for (const std::size_t place : places) features.push_back(fills_[place].feature);
  std::ranges::sort(features);
  return features;
}

}  // namespace elsewise
