#pragma once

#include <vector>

#include "model/formats/file/field.h"
#include "model/map.h"

namespace elsewise::model_file {

/// The `steps` of a map or a unit, if it has any.
Steps read_steps(const Field& owner);

std::vector<Map> read_maps(const Field& list, const Signature& signature);

}  // namespace elsewise::model_file
