#include "letter_folder.h"

#include <fmt/format.h>

#include <algorithm>

#include "elsewise/error.h"
#include "table/names.h"
#include "table/output.h"

namespace elsewise::cli {
namespace {

namespace fs = std::filesystem;

/// File systems take 255.
constexpr std::size_t kMostIdBytes = 100;

/// Letters and digits of any script stay, and so do hyphens. The row's number goes before this, so no two names are the
/// same, and none is hidden or reserved.
std::string for_file_name(std::string_view id) {
  std::string name;
  for_each_character(id, [&](int character, std::string_view bytes) {
    const bool is_plain = character == '-' || (character > 0 && utf8proc_category(character) >= UTF8PROC_CATEGORY_LU &&
                                               utf8proc_category(character) <= UTF8PROC_CATEGORY_ND);
    if (name.size() < kMostIdBytes) name += is_plain ? bytes : "_";
  });
  return name;
}

LetterTemplate wording_of(const Arguments& arguments) {
  if (arguments.letter_template.empty()) return default_letter(arguments.letter_format);
  return read_letter(arguments.letter_template, arguments.formats.at("template").encoding);
}

}  // namespace

void check_letter_folder(const fs::path& folder) {
  if (folder.empty()) return;
  if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder))) {
    throw InputError(fmt::format("{}: --letters needs a new or empty folder, so that no letter is lost or mixed up",
                                 folder.string()));
  }
  check_output(fs::exists(folder) ? folder / "letter" : folder.has_filename() ? folder : folder.parent_path());
}

LetterFolder::LetterFolder(const Arguments& arguments, const Description& description, const CsvStream& rows)
    : LetterFolder(wording_of(arguments), arguments, description, rows) {}

LetterFolder::LetterFolder(const LetterTemplate& wording, const Arguments& arguments, const Description& description,
                           const CsvStream& rows)
    : letters_(wording, description, arguments.options, rows.columns, arguments.id),
      folder_(arguments.letters),
      extension_(wording.format == Format::html ? "html" : "txt"),
      digits_(std::to_string(std::max<std::size_t>(rows.rows, 1) - 1).size()) {}

void LetterFolder::write(const Table& rows, std::span<const Explanation> results, std::span<const Levers> levers) {
  fs::create_directory(folder_);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const std::string id = for_file_name(letters_.id(rows, row));
    const std::string name = fmt::format("{:0{}}{}{}.{}", written_++, digits_, id.empty() ? "" : "_", id, extension_);
    const std::string letter = letters_.letter(rows, row, results[row], levers[row]);
    write_output(
        folder_ / name, [&](std::ostream& out) { out << letter; }, OlderFile::keep);
  }
}

}  // namespace elsewise::cli
