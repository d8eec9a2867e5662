#pragma once

#include <nlohmann/json_fwd.hpp>

namespace elsewise::xgboost_import {

/// The part of a file that holds the trees. Up to version 3.2, the booster "dart" wraps it once more.
const nlohmann::json& model_in(const nlohmann::json& booster);

/// Throws InputError for a field that no version from 1.0 to 3.4 writes. A user's own attributes are free.
void require_known_fields(const nlohmann::json& file);

}  // namespace elsewise::xgboost_import
