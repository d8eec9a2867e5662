// The files that XGBoost and LightGBM save themselves. Each function throws InputError.
#pragma once

#include <memory>
#include <string_view>

#include "model/model.h"

namespace elsewise {

std::shared_ptr<Model> import_xgboost(std::string_view json);
std::shared_ptr<Model> import_xgboost_binary(std::string_view ubjson);
std::shared_ptr<Model> import_lightgbm(std::string_view text);

}  // namespace elsewise
