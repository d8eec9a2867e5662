// Which column of a table feeds each input of a model.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "elsewise/table.h"
#include "space/features/signature.h"

namespace elsewise {

/// The name of the data's column for each input. The last two arguments are those of MatrixColumns.
std::vector<std::string> input_columns(const Signature& signature, const Table& data,
                                       std::span<const std::string> features, std::span<const std::string> shared_with);

/// Where each name is in the table. Throws InputError if one is absent or appears twice with different cells.
/// `unread` has those of the names that only rules need.
std::vector<std::size_t> locate_columns(std::span<const std::string> names, const Table& table,
                                        std::span<const std::string> unread = {});

}  // namespace elsewise
