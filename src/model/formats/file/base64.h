#pragma once

#include <string>
#include <string_view>

namespace elsewise::model_file {

std::string to_base64(std::string_view bytes);

/// The standard alphabet, with its padding and no spaces. Throws InputError.
std::string from_base64(std::string_view text);

}  // namespace elsewise::model_file
