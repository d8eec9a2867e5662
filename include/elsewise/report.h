// docs/reference/command.md and docs/internals/reports.md describe the formats.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <ostream>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "elsewise/answer.h"
#include "elsewise/audit.h"
#include "elsewise/check.h"
#include "elsewise/description.h"
#include "elsewise/evaluation.h"
#include "elsewise/levers.h"
#include "elsewise/options.h"
#include "elsewise/reasons.h"
#include "elsewise/table.h"

namespace elsewise {

enum class Format { text, csv, json, html };

/// The format that a file's extension asks for. Throws InputError.
Format format_of(const std::filesystem::path& path);

/// What a row's answers do not tell of it.
struct RowDetails {
  std::string label{};               ///< Its name in text and on a page, in place of its number or id.
  std::optional<Reasons> reasons{};  ///< For a page, from Explainer::reasons.
};

/// Writes answers as they come.
class AnswerWriter {
 public:
  /// `columns` are those of the rows, and `out` must outlive the writer. A page names the rows by the column `id`, or
  /// else by one that is called "id". Throws InputError.
  static std::unique_ptr<AnswerWriter> make(std::ostream& out, Format format, const Description& description,
                                            const Options& options, const std::vector<std::string>& columns,
                                            const std::string& id = {});
  virtual ~AnswerWriter() = default;

  /// The results that Explainer::explain gave for the next rows, with details for each or for none.
  void write(const Table& rows, std::span<const Explanation> results, std::span<const RowDetails> details = {});
  /// Ends the output, which is not whole without this.
  virtual void finish() = 0;

 private:
  virtual void write_row(std::size_t number, const Table& rows, std::size_t row, const Explanation& result,
                         const RowDetails& details) = 0;

  std::size_t written_ = 0;
};

/// The same for rows that are all at hand.
void write_answers(std::ostream& out, Format format, const Description& description, const Options& options,
                   const Table& rows, std::span<const Explanation> results, std::span<const RowDetails> details = {});

/// A plain sentence for each answer of a row, or one that says why it has none.
std::vector<std::string> sentences(const Description& description, const Options& options, const Explanation& result);

/// As text, CSV or JSON.
void write_levers(std::ostream& out, Format format, const Description& description, const Options& options,
                  const Table& rows, std::span<const Levers> levers);

/// As text, CSV or JSON.
void write_reasons(std::ostream& out, Format format, const Description& description, const Options& options,
                   const Table& rows, std::span<const Reasons> reasons);

/// In any format, with a record of the run in JSON.
void write_audit(std::ostream& out, Format format, const Description& description, const Options& options,
                 const Audit& audit);

/// As text, CSV or JSON.
void write_check(std::ostream& out, Format format, const Check& check);

/// One table with a line for each, as text, CSV or JSON.
void write_evaluations(std::ostream& out, Format format, std::span<const Evaluation> evaluations);

/// Writes the features, classes, layers and rules for a person to read. Some inferred rules need the options' target.
void write_description(std::ostream& out, const Description& description, const Options& options = {});

/// Writes the rules in force for the options' target as a file that infers nothing, with the evidence for each.
void write_starter_rules(std::ostream& out, const Description& description, const Options& options = {});

/// The name that the files use.
std::string_view name(Status status);
std::string_view name(StopReason reason);
std::string_view name(Heuristic heuristic);

}  // namespace elsewise
