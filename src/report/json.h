// What the JSON outputs share.
#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <string>

#include "elsewise/check.h"
#include "elsewise/description.h"
#include "elsewise/options.h"

namespace elsewise {

using Json = nlohmann::ordered_json;

/// The version of docs/answers.schema.json, which the audit and the check share.
inline constexpr int kFormatVersion = 1;

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

inline std::string dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

/// The versions, the settings and the hashes of a run.
Json run_record(const Description& description, const Options& options);

/// The reverse. Throws InputError or Json::exception.
void read_run_record(const Json& record, const std::string& source, SavedAnswers& saved);

}  // namespace elsewise
