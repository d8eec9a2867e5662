// Columns of zeros and ones, of which no row has two ones.
#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "space/rules/inferred.h"
#include "suggest/finders.h"

namespace elsewise::suggest {
namespace {

/// What encoders put between a category's name and a level's.
constexpr std::string_view kSeparators = "_=.:-[ ";
/// Where names or a full cover speak for a group too, fewer breaks by chance are enough.
constexpr double kLeastBreaksWithHint = 7;

/// A DataFrame's truth values are categories, though the model takes them as numbers.
bool is_truth(const Column& column, const ModelInput& input) {
  return input.levels.empty() && input.storage != Storage::text && !input.is_category && !column.levels.empty() &&
         column.levels.front() == "0" && column.levels.size() <= 2 &&
         (column.levels.size() == 1 || column.levels.back() == "1");
}

bool is_bits(const Column& column) {
  return !column.is_derived && std::ranges::all_of(column.cells, [](double cell) { return cell == 0 || cell == 1; });
}

/// Columns that exclude each other.
class Dummies {
 public:
  explicit Dummies(std::size_t rows) : holders_(rows, -1) {}

  /// `ones` are the rows in which a column is 1.
  [[nodiscard]] bool excludes(std::span<const std::size_t> ones) const {
    return std::ranges::all_of(ones, [&](std::size_t row) { return holders_[row] < 0; });
  }
  /// The rows that it would share with the members, if it were independent of them.
  [[nodiscard]] double chance_breaks(std::span<const std::size_t> ones) const {
    return static_cast<double>(ones.size()) * static_cast<double>(covered_) / static_cast<double>(holders_.size());
  }
  void add(std::size_t column, std::span<const std::size_t> ones) {
    breaks_ += chance_breaks(ones);
    for (const std::size_t row : ones) holders_[row] = static_cast<double>(members_.size());
    covered_ += ones.size();
    members_.push_back(column);
  }

  [[nodiscard]] const std::vector<std::size_t>& members() const { return members_; }
  [[nodiscard]] const std::vector<double>& holders() const { return holders_; }
  [[nodiscard]] std::size_t uncovered() const { return holders_.size() - covered_; }
  [[nodiscard]] double breaks() const { return breaks_; }

 private:
  std::vector<std::size_t> members_;
  std::vector<double> holders_;  ///< By row: the place of the member that is 1, or -1.
  std::size_t covered_ = 0;
  double breaks_ = 0;
};

class GroupFinder {
 public:
  GroupFinder(Survey& survey, const Signature& signature) : survey_(survey), ones_(survey.columns.size()) {
    for (const std::string& name : survey.data_columns()) names_.insert(folded(name));
    for (const auto& derived : survey.stated.derived) names_.insert(folded(derived.first));
    for (std::size_t c = 0; c < ones_.size(); ++c) {
      const Column& column = survey.columns[c];
      names_.insert(folded(column.name));
      if (column.number == nullptr) {
        if (!is_truth(column, signature.inputs[survey.space.first_input(column.feature.value_or(0))])) continue;
        survey.complete();
      }
      if (!is_bits(column)) continue;
      open_.insert(c);
      for (std::size_t row = 0; row < survey.rows; ++row) {
        if (column.cells[row] == 1) ones_[c].push_back(row);
      }
    }
  }

  void find() {
    for (const std::size_t c : std::set(open_)) {
      const std::string& name = survey_.columns[c].name;
      for (std::size_t end = 1; end < name.size() && open_.contains(c); ++end) {
        if (kSeparators.find(name[end]) != std::string_view::npos) try_prefix(name.substr(0, end + 1));
      }
    }
    for (const std::size_t c : std::set(open_)) {
      if (open_.contains(c) && !ones_[c].empty()) try_from(c);
    }
    std::vector<Column> kept;
    for (std::size_t c = 0; c < ones_.size(); ++c) {
      if (groups_.contains(c)) kept.push_back(std::move(groups_[c]));
      if (!grouped_.contains(c)) kept.push_back(std::move(survey_.columns[c]));
    }
    survey_.columns = std::move(kept);
  }

 private:
  struct Naming {
    bool has_stem = false;  ///< So the rest of a column's name is a level, as in "major_history".
  };

  void try_prefix(const std::string& prefix) {
    if (!tried_.insert(prefix).second) return;
    Dummies dummies(survey_.rows);
    for (const std::size_t c : open_) {
      if (!survey_.columns[c].name.starts_with(prefix)) continue;
      if (!dummies.excludes(ones_[c])) return;
      dummies.add(c, ones_[c]);
    }
    if (dummies.breaks() >= kLeastBreaksWithHint) accept(dummies, {.has_stem = true});
  }

  /// Without names to go by. A rare column excludes many by chance, so it joins only the column before it.
  void try_from(std::size_t first) {
    Dummies dummies(survey_.rows);
    for (auto c = open_.find(first); c != open_.end() && dummies.uncovered() > 0; ++c) {
      if (*c != first && *c > dummies.members().back() + kNearColumns) break;
      const bool is_next = *c == first || (*c == dummies.members().back() + 1 && !ones_[*c].empty());
      if ((is_next || dummies.chance_breaks(ones_[*c]) >= kLeastBreaks) && dummies.excludes(ones_[*c]))
        dummies.add(*c, ones_[*c]);
    }
    if (dummies.breaks() >= (dummies.uncovered() == 0 ? kLeastBreaksWithHint : kLeastBreaks)) accept(dummies, {});
  }

  /// What the columns' names start with, up to a separator, unless that name is taken.
  std::string name_for(std::span<const std::string> columns) {
    std::string stem = columns.front();
    for (const std::string& name : columns) stem.erase(std::ranges::mismatch(stem, name).in1, stem.end());
    const std::size_t end = stem.find_last_not_of(kSeparators, stem.find_last_of(kSeparators));
    const bool has_stem = stem.find_last_of(kSeparators) != std::string::npos && end != std::string::npos;
    stem = has_stem ? stem.substr(0, end + 1) : "group";
    std::string name = stem;
    for (int k = 2; !names_.insert(folded(name)).second; ++k) name = fmt::format("{}_{}", stem, k);
    return name;
  }

  void accept(const Dummies& dummies, Naming naming) {
    OneHot group;
    std::vector<std::string> reasons;
    for (const std::size_t c : dummies.members()) {
      group.columns.push_back(survey_.columns[c].name);
      const auto frozen = survey_.found.inferred.find(mark_of("frozen", group.columns.back()));
      if (frozen != survey_.found.inferred.end()) reasons.push_back(frozen->second);
      open_.erase(c);
      grouped_.insert(c);
    }
    group.name = name_for(group.columns);
    Column& column = groups_[dummies.members().front()];
    column = {.name = group.name, .levels = group.columns, .cells = dummies.holders()};
    const bool is_fixed = reasons.size() >= (naming.has_stem ? group.columns.size() : 1);
    const std::string why_frozen = is_fixed ? reasons.front() : protection_of(column);
    if (!why_frozen.empty()) {
      column.is_frozen = true;
      survey_.found.frozen.push_back(group.name);
      survey_.found.inferred[mark_of("frozen", group.name)] = why_frozen;
    }
    std::string evidence = fmt::format("each of the {} rows has a 1 in just one of these columns", survey_.rows);
    if (dummies.uncovered() > 0) {
      std::string other = "other";
      while (find_name(other, group.columns)) other += '_';
      std::ranges::replace(column.cells, -1, static_cast<double>(column.levels.size()));
      group.dropped = column.levels.emplace_back(other);
      evidence = fmt::format("none of the {} rows has a 1 in two of these columns", survey_.rows);
    }
    column.counts = survey_.count_sample(column);
    survey_.found.inferred[mark_of("one_hot", group.name)] = evidence;
    survey_.found.one_hot.push_back(std::move(group));
  }

  Survey& survey_;
  std::vector<std::vector<std::size_t>> ones_;
  std::set<std::size_t> open_;  ///< The dummies that are in no group yet.
  std::set<std::size_t> grouped_;
  std::map<std::size_t, Column> groups_;  ///< By their first column.
  std::set<std::string> names_;
  std::set<std::string> tried_;
};

}  // namespace

void find_groups(Survey& survey, const Signature& signature) { GroupFinder(survey, signature).find(); }

}  // namespace elsewise::suggest
