#pragma once

#include <filesystem>
#include <ostream>
#include <span>
#include <string>
#include <string_view>

#include "elsewise/answer.h"
#include "elsewise/description.h"
#include "elsewise/evaluation.h"
#include "elsewise/table.h"

namespace elsewise {

enum class Format { text, csv, json };

/// The format that a file's extension asks for. Throws InputError.
Format format_of(const std::filesystem::path& path);

/// Writes the results that Explainer::explain gave for `rows`. docs/cli.md describes the formats.
/// `ranged` names the numbers that get columns for their ranges in CSV.
void write_answers(std::ostream& out, Format format, const Table& rows, std::span<const Explanation> results,
                   std::span<const std::string> ranged = {});

/// Writes one table, with a line for each.
void write_evaluations(std::ostream& out, Format format, std::span<const Evaluation> evaluations);

/// Writes the features, classes, layers and rules for a person to read.
void write_description(std::ostream& out, const Description& description);

/// Writes a rules file in which every rule is a comment.
void write_starter_rules(std::ostream& out, const Description& description);

/// Text that is safe on a terminal: control characters become \xNN.
std::string printable(std::string_view text);

/// The name that the files use.
std::string_view name(Status status);

}  // namespace elsewise
