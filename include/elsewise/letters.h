// docs/guide/notices.md describes the notice, and lists what a template can say.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "elsewise/explainer.h"
#include "elsewise/report.h"

namespace elsewise {

/// A letter's wording, in Mustache.
struct LetterTemplate {
  std::string text;
  Format format = Format::text;     ///< Or html, in which every value is escaped.
  std::string source = "template";  ///< For messages.
};

/// The notice, as text or HTML. Throws InputError for another format.
LetterTemplate default_letter(Format format = Format::text);
/// The name must end in .txt or .html, which gives the format; .mustache may follow. Throws InputError.
LetterTemplate read_letter(const std::filesystem::path& path, const std::string& encoding = "UTF-8");

struct LetterOptions {
  LetterTemplate wording = default_letter();
  std::string id{};  ///< The column that tells the applicant. If it is empty, a column "id" does, where there is one.
  std::string language = "en";        ///< Or "es", or "de".
  std::string sender{};               ///< A name and an address, on one line or several. Without it, none is shown.
  std::optional<std::string> date{};  ///< As 2027-01-31. Without a value, today.
};

/// Tells each applicant the decision, its principal reasons, and what would change it. A letter has no score, LOF or
/// distance, and nothing of another row.
class Letters {
 public:
  /// `columns` are those of the rows. Throws InputError: for a name in the template that no letter has, and unless the
  /// stated rules have `actionable` and a direction for each number in it that is not derived.
  Letters(const Explainer& explainer, const Options& options, const std::vector<std::string>& columns,
          const LetterOptions& wanted = {});

  /// One for each row. `results` are what Explainer::explain gave for them, and this finds the rest.
  [[nodiscard]] std::vector<std::string> write(const Table& rows, std::span<const Explanation> results) const;
  /// Empty if the row has none.
  [[nodiscard]] std::string id(const Table& rows, std::size_t row) const;

 private:
  struct Parts;
  std::shared_ptr<const Parts> parts_;
};

}  // namespace elsewise
