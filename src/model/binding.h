#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/map.h"
#include "space/features/dataset.h"
#include "space/features/space.h"

namespace elsewise {

/// Joins a model's columns to the features of a Space, so that a Part can tell what its Maps give for a Point.
class Binding {
 public:
  /// The features in `missing` are taken to be so, whatever a Point holds for them. `columns` has the place of each of
  /// the model's inputs among the Space's columns, and is empty if they are the first ones in order.
  Binding(const Signature& signature, const Space& space, const Dataset& data, std::span<const std::size_t> missing,
          std::span<const std::size_t> columns = {});

  [[nodiscard]] const Space& space() const { return space_; }
  [[nodiscard]] const Dataset& data() const { return data_; }
  [[nodiscard]] std::span<const std::size_t> missing() const { return missing_; }
  [[nodiscard]] std::span<const std::size_t> columns() const { return columns_; }

  [[nodiscard]] std::size_t feature(const Map& map) const { return features_[map.input]; }
  [[nodiscard]] Storage storage(const Map& map) const { return signature_.inputs[map.input].storage; }
  /// By number. Where several models read one, the Space has only the narrowest of their ways.
  [[nodiscard]] std::vector<Storage> storages() const;
  [[nodiscard]] bool is_missing(const Map& map) const;
  /// What a Map gives when its cell is missing.
  [[nodiscard]] double when_missing(const Map& map) const;
  /// A level of the Space that an input's encoder neither knows nor lets through, if there is one.
  [[nodiscard]] std::optional<std::string> refused_level(std::size_t input) const;
  /// What a Map of a category gives for each of the Space's levels.
  [[nodiscard]] std::vector<double> by_level(const Map& map) const;

 private:
  const Signature& signature_;
  const Space& space_;
  const Dataset& data_;
  std::span<const std::size_t> missing_;
  std::vector<std::size_t> columns_;  ///< By input, as is the next.
  std::vector<std::size_t> features_;
  std::vector<std::vector<int>> places_;  ///< By column and level of the Space: its place among the model's, or -1.
};

}  // namespace elsewise
