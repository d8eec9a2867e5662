// docs/letters.md lists what a template can say.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "elsewise/report.h"

namespace elsewise {

/// A letter's wording, in Mustache.
struct LetterTemplate {
  std::string text;
  Format format = Format::text;     ///< Or html, in which every value is escaped.
  std::string source = "template";  ///< For messages.
};

/// The one in English, as text or HTML. Throws InputError for another format.
LetterTemplate default_letter(Format format);
/// The name must end in .txt or .html, which gives the format; .mustache may follow. Throws InputError.
LetterTemplate read_letter(const std::filesystem::path& path, const std::string& encoding = "UTF-8");

/// Writes to each applicant what would change their decision. A letter has no score, LOF or distance, and nothing of
/// another row.
class Letters {
 public:
  /// `columns` are those of the rows. `id` names the one that tells the applicant; if it is empty, a column "id" does,
  /// where there is one. Throws InputError, also for a name in the template that no letter has.
  Letters(const LetterTemplate& wording, Description description, Options options, std::vector<std::string> columns,
          const std::string& id = {});

  /// From what Explainer::explain and Explainer::levers gave for that row.
  [[nodiscard]] std::string letter(const Table& rows, std::size_t row, const Explanation& result,
                                   const Levers& levers) const;
  /// Empty if the row has none.
  [[nodiscard]] std::string id(const Table& rows, std::size_t row) const;

 private:
  struct Parts;
  std::shared_ptr<const Parts> parts_;
};

}  // namespace elsewise
