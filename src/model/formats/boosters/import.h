// The files that XGBoost and LightGBM save themselves. Each function throws InputError.
#pragma once

#include <memory>
#include <string_view>

#include "model/model.h"

namespace elsewise {

/// Whether to read the levels that a file keeps. A caller that gives each category as its code has no use for them.
enum class Levels { read, skipped };

std::shared_ptr<Model> import_xgboost(std::string_view json, Levels levels = Levels::read);
std::shared_ptr<Model> import_xgboost_binary(std::string_view ubjson);
std::shared_ptr<Model> import_lightgbm(std::string_view text, Levels levels = Levels::read);

}  // namespace elsewise
