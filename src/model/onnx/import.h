#pragma once

#include <filesystem>
#include <memory>

#include "model/model.h"

namespace elsewise {

/// Throws InputError, naming the file and the node.
std::shared_ptr<const Model> import_onnx(const std::filesystem::path& path);

}  // namespace elsewise
