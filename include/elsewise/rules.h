#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace elsewise {

enum class FeatureType { number, whole, category };
enum class Direction { any, up, down };
enum class Scale { range, mad, percentile };

/// A limit on a change: in the feature's units, or as a percentage of the size of the row's own value.
struct Amount {
  double value = 0;
  bool percent = false;
};

/// Factors on a feature's share of the distance.
struct Cost {
  double up = 1;
  double down = 1;
};

struct FeatureRules {
  /// For sentences: "the duration", and "months".
  std::string label;
  std::string unit;

  std::optional<FeatureType> type;
  Direction direction = Direction::any;
  Cost cost;
  /// For ordered levels these two count places in the order.
  std::optional<Amount> max_increase;
  std::optional<Amount> max_decrease;

  // For numbers.
  std::optional<double> min;
  std::optional<double> max;
  std::optional<double> step;   ///< Counted from the row's own value.
  std::vector<double> special;  ///< Codes: a row that has one keeps it, and no other row moves to one.

  // For categories.
  std::vector<std::string> order;                                        ///< Every level, lowest first.
  std::optional<std::map<std::string, std::vector<std::string>>> moves;  ///< A level not listed stays.
  std::optional<std::vector<std::string>> allowed;                       ///< Destinations from any level.

  // For numbers, each in place of `step`.
  std::vector<double> values{};  ///< A changed value is one of these.
  std::optional<double> multiple_of{};
  std::optional<int> digits{};  ///< The significant digits of a changed number.

  std::optional<bool> fill{};  ///< Whether an empty cell may be given a value, at a cost of 1.

  // For sentences.
  std::map<std::string, std::string> levels{};  ///< The words for some of a category's levels.
  std::optional<bool> percent{};                ///< 0.35 is said as 35%.
  std::optional<int> decimals{};
};

/// Columns of zeros and ones that together are one category. Its levels are the columns' names.
struct OneHot {
  std::string name;
  std::vector<std::string> columns;
  std::optional<std::string> dropped;  ///< The level that all zeros mean.
};

/// min <= the sum of factor * number <= max, on the new values or on their changes.
struct Link {
  std::map<std::string, double> terms;
  bool on_changes = false;
  std::optional<double> min;
  std::optional<double> max;
};

/// Something that must be true of a row, as an expression such as "amount / months <= 0.3 * income".
struct Condition {
  std::string that;
  std::string when{};   ///< The key `if`: `that` is asked only where this is true. Empty for always.
  std::string label{};  ///< For sentences and notes: "the lending policy".
};

/// Features that count as one reason, and its words.
struct ReasonRules {
  std::string code{};
  std::string text{};
  std::vector<std::string> features{};  ///< Without any, the reason's own name is a feature, or a policy's label.
  // For a single number, in place of `text` where the row's value is below or above that of most of the reference.
  std::string text_below{};
  std::string text_above{};
};

/// What a person can do. docs/guide/rules.md describes each rule.
struct Rules {
  std::optional<int> max_changes;
  std::vector<std::string> frozen;
  std::optional<std::vector<std::string>> actionable;  ///< Freezes all others.
  Scale scale = Scale::range;
  std::map<std::string, FeatureRules> features;
  std::vector<OneHot> one_hot;
  std::vector<Link> links;
  /// Columns whose numbers are levels unless their `type` says otherwise, such as the categories of a DataFrame.
  std::vector<std::string> category_columns;

  /// For messages: the file, and the line of each entry by its dotted path. read_rules fills them.
  std::string source = "rules";
  std::map<std::string, int> lines;
  /// The TOML that these were read from, which saved answers keep. Where it does not say what the fields do, an
  /// Explainer writes it anew.
  std::string text;
  /// For messages, by dotted path: the column of its line at which a text starts, if it stands there letter for letter.
  std::map<std::string, int> text_starts{};

  /// Columns that follow others, each with its formula. They have no cost, and count as no change.
  std::map<std::string, std::string> derived{};
  std::vector<Condition> requirements{};  ///< They bind answers.
  std::vector<Condition> policies{};      ///< They also bind the row: one that breaks a policy is rejected.
  /// Each set of columns takes only the combinations that the data has, or the row's own.
  std::vector<std::vector<std::string>> together{};
  /// Going further by up to this share of its move, on any of the changed numbers, must be accepted too.
  std::optional<double> overshoot{};
  /// Columns that a pipeline takes and drops, so that its model does not read them. Rules may name them. They have no
  /// part in the LOF, and change only where a limit or a link calls for it.
  std::vector<std::string> dropped_columns{};

  // For sentences and letters.
  std::string outcome{};  ///< The wanted outcome, such as "approval".
  std::string numbers{};  ///< How 1234.5 is written, such as "1.234,5".
  std::string footer{};   ///< Lines that end each notice of a decline, such as those that the law asks for.
  std::map<std::string, ReasonRules> reasons{};

  /// Whether rules that the data and the model imply are laid under these. Without a value, they are.
  std::optional<bool> infer{};
  /// In rules that an Explainer describes: the evidence for each that it inferred, under a name such as "scale",
  /// "frozen.age", "features.debt.direction" or "require.a <= b".
  std::map<std::string, std::string> inferred{};
  /// As in answers and pickles of 0.2.0: a table of wording alone frees a column that the model does not read.
  bool wording_frees = false;
};

/// Reads a TOML rules file. Names and contradictions are checked when an Explainer is built. Throws InputError.
Rules read_rules(const std::filesystem::path& path, const std::string& encoding = "UTF-8");
/// The same from text, which `source` names in messages.
Rules parse_rules(std::string_view text, const std::string& source);

}  // namespace elsewise
