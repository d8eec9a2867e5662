#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

#include "elsewise/report.h"
#include "report/terminal.h"

namespace elsewise {
namespace {

std::string quoted(const std::string& text) {
  std::ostringstream out;
  // Text that a terminal would obey is escaped whole.
  const auto flags = printable(text) == text ? toml::format_flags::allow_unicode_strings : toml::format_flags::none;
  out << toml::toml_formatter(toml::value<std::string>(text), flags);
  return out.str();
}

std::string list(std::span<const std::string> names) {
  std::vector<std::string> items(names.size());
  std::ranges::transform(names, items.begin(), quoted);
  return fmt::format("[{}]", fmt::join(items, ", "));
}

std::string key(const std::string& name) {
  constexpr std::string_view kBare = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-";
  return !name.empty() && name.find_first_not_of(kBare) == std::string::npos ? name : quoted(name);
}

void write_feature(std::ostream& out, const Description::Feature& feature) {
  out << fmt::format("\n[features.{}]", key(feature.name));
  if (feature.type == FeatureType::category) {
    out << fmt::format("  # a category\n# allowed = {0}\n# order = {0}  # lowest first\n", list(feature.levels))
        << "# direction = \"up\"  # needs order\n";
  } else {
    out << fmt::format("  # {}, {} to {} in the data\n",
                       feature.type == FeatureType::whole ? "whole numbers" : "numbers", feature.low, feature.high)
        << fmt::format("# direction = \"up\"\n# min = {}\n# max = {}\n", feature.low, feature.high)
        << "# max_increase = \"25%\"\n# max_decrease = \"25%\"\n# step = 1\n# unit = \"\"  # for sentences\n";
  }
  out << fmt::format("# cost = 1.0\n# label = {}  # for sentences\n", quoted(feature.name));
}

}  // namespace

void write_starter_rules(std::ostream& out, const Description& description) {
  std::vector<std::string> names;
  std::vector<std::string> numbers;
  for (const auto& feature : description.features) {
    names.push_back(feature.name);
    if (feature.type != FeatureType::category) numbers.push_back(key(feature.name));
  }
  out << "# Rules for Elsewise. As it stands, this file restricts nothing: uncomment and edit what applies.\n"
         "# Check the result with `elsewise inspect --rules FILE`.\n\n"
         "# max_changes = 3\n"
         "# scale = \"range\"  # or \"mad\"\n\n"
         "# Features that never change. Or use `actionable` to list the only ones that may.\n"
      << fmt::format("# frozen = {}\n", list(names));
  for (const auto& feature : description.features) write_feature(out, feature);
  if (numbers.size() < 2) return;
  out << "\n# A link joins numbers. This one lets the first rise no more than the second.\n"
      << fmt::format("# [[link]]\n# on = \"changes\"\n# terms = {{ {} = 1, {} = -1 }}\n# max = 0\n", numbers[0],
                     numbers[1]);
}

}  // namespace elsewise
