#pragma once

#include "model/formats/file/assemble.h"
#include "model/formats/file/field.h"

namespace elsewise::model_file {

/// Where a network would get NaN, the `signature` stops taking a missing cell or an unknown level.
SourcePart read_part(const Field& part, Signature& signature);

}  // namespace elsewise::model_file
