// The model file, which docs/internals/model-file.md defines. Each function throws InputError.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "model/model.h"
#include "table/json_guard.h"

namespace elsewise {

std::shared_ptr<Model> read_model_file(std::string_view text, const JsonSurvey& survey);

/// `metadata` stands for the model's own.
std::string model_file_text(const Model& model, const Metadata& metadata);
void write_model_file(const std::string& text, const std::filesystem::path& path);

}  // namespace elsewise
