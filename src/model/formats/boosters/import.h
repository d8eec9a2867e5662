// The files that XGBoost, LightGBM and CatBoost save themselves. Each function throws InputError.
#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "model/model.h"

namespace elsewise {

/// Whether to read the levels that a file keeps. A caller that gives each category as its code has no use for them.
enum class Levels { read, skipped };

std::shared_ptr<Model> import_xgboost(std::string_view json, Levels levels = Levels::read);
std::shared_ptr<Model> import_xgboost_binary(std::string_view ubjson);
std::shared_ptr<Model> import_lightgbm(std::string_view text, Levels levels = Levels::read);

/// CatBoost knows a level by its hash. With `hashes`, which lists for each feature those that it may be given, the
/// model reads them in place of text, and gives raw margins. A feature then takes unknown levels only if the list has
/// all that the model knows.
std::shared_ptr<Model> import_catboost(std::string_view json,
                                       const std::optional<std::vector<std::vector<double>>>& hashes = std::nullopt);

}  // namespace elsewise
