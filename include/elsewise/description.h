#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "elsewise/rules.h"

namespace elsewise {

/// What an Explainer understood of its model, data and rules.
struct Description {
  struct Feature {
    std::string name;
    FeatureType type = FeatureType::number;
    double low = 0;  ///< A number's range in the data.
    double high = 0;
    std::vector<std::string> levels;
  };

  std::vector<Feature> features;
  std::vector<std::string> classes;  ///< Empty if the model gives a value.
  std::vector<std::string> layers;   ///< The model's structure, a line for each part.
  std::size_t rows = 0;
  std::size_t distinct_rows = 0;
  Rules rules;
  std::vector<std::string> columns;  ///< Those that the model reads.

  /// The names of the features that are not categories.
  [[nodiscard]] std::vector<std::string> numbers() const {
    std::vector<std::string> names;
    for (const Feature& feature : features) {
      if (feature.type != FeatureType::category) names.push_back(feature.name);
    }
    return names;
  }
};

}  // namespace elsewise
