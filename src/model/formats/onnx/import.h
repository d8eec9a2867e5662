#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "model/model.h"
#include "table/digest.h"

namespace elsewise {

/// External weights are read from `folder`, if there is one, and from nowhere else, and added to the `digest`. Throws
/// InputError, naming the node.
std::shared_ptr<Model> import_onnx(const std::string& bytes, const std::optional<std::filesystem::path>& folder,
                                   Digest& digest);

}  // namespace elsewise
