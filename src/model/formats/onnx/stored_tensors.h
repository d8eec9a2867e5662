// The tensors that an ONNX file stores, in itself or beside it. All of this throws InputError.
#pragma once

#include <onnx/onnx_pb.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "model/formats/onnx/tensor.h"
#include "table/digest.h"

namespace elsewise::onnx_import {

/// The files beside a model that hold its weights. Each is added to `digest` when it is first read.
class WeightFiles {
 public:
  WeightFiles(const std::optional<std::filesystem::path>& folder, Digest& digest)
      : folder_(folder && folder->empty() ? "." : folder), digest_(digest) {}

  std::string_view raw_data(const onnx::TensorProto& proto);

 private:
  const std::string& file(const std::string& location);

  std::optional<std::filesystem::path> folder_;
  Digest& digest_;
  std::map<std::string, std::string> files_;
};

Tensor read_tensor(const onnx::TensorProto& proto, WeightFiles& files);
Tensor read_attribute(const onnx::AttributeProto& proto, WeightFiles& files);

}  // namespace elsewise::onnx_import
