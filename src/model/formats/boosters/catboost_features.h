// What CatBoost's trees test. Each function throws InputError, or a json::exception.
//
// A level is known by a 32-bit hash of its text. A *CTR* is a statistic of the training rows that share a row's levels
// of some categories, and its answers to some plain tests. Its table is keyed by a hash of those levels and answers.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace elsewise::catboost_import {

/// A whole number from 0 to below `count`.
std::size_t place_in(const nlohmann::json& value, std::size_t count, const char* what);
/// The file has both signed and unsigned hashes.
std::int32_t hash_in(double value);
/// A list that the file may leave out, or give as null.
const nlohmann::json& list_in(const nlohmann::json& owner, const char* name);

struct Feature {
  std::string name;
  bool is_category = false;
  bool is_missing_high = false;        ///< A missing number is above every border, and otherwise below.
  std::vector<std::int32_t> hashes{};  ///< Of the levels that matter, in order.
  bool has_own_table = false;          ///< A table showed which levels are this feature's.
  bool lacks_levels = false;           ///< The model knows some that are not among the hashes.
};

/// Whether a number is above a border, or a category has the level of a hash.
struct PlainTest {
  std::size_t feature;
  double value;

  bool operator==(const PlainTest&) const = default;
};

struct CtrTable {
  struct Entry {
    std::vector<std::int32_t> levels;  ///< By category.
    std::uint32_t answers;             ///< A bit for each test.
    std::vector<float> counts;
  };

  std::vector<std::size_t> categories;
  std::vector<PlainTest> tests;
  std::vector<Entry> entries;  ///< Those of the features' hashes.
  float all_rows = 0;
};

struct Ctr {
  enum class Kind { above_class, in_class, mean, frequency };

  const CtrTable* table;
  Kind kind;
  std::size_t target_class;
  float prior_above;
  float prior_below;
  float shift;
  float scale;

  /// In float32, as CatBoost computes it. Without `counts`, for a key that the table lacks.
  [[nodiscard]] float value(const std::vector<float>& counts) const;
};

/// A plain test or, with a `ctr`, whether that is above the test's value.
struct Split {
  PlainTest test;
  std::optional<std::size_t> ctr{};
};

class Features {
 public:
  /// `given` is as in import_catboost. Without it, the levels are those that the file lists.
  Features(const nlohmann::json& file, const std::optional<std::vector<std::vector<double>>>& given);
  Features(const Features&) = delete;
  Features& operator=(const Features&) = delete;
  ~Features() = default;

  std::vector<Feature> all;  ///< In the order of the columns.
  std::vector<Ctr> ctrs;
  std::vector<Split> splits;                  ///< By the file's split_index.
  std::map<std::int32_t, std::string> texts;  ///< By hash.

 private:
  struct Listed;

  void read_features(const nlohmann::json& info);
  void read_ctr(const nlohmann::json& ctr, const nlohmann::json& tables, std::map<std::string, Listed>& listed);
  void take_listed_levels(const nlohmann::json& info, const std::map<std::string, Listed>& listed);
  /// Tries each combination of the features' hashes and the tests' answers as a key.
  std::vector<CtrTable::Entry> find_entries(const CtrTable& table, const Listed& listed);

  std::vector<std::size_t> numbers_;  ///< Places in `all`, by the file's index among the features of that kind.
  std::vector<std::size_t> categories_;
  std::map<std::string, CtrTable> tables_;
  std::size_t tried_ = 0;
};

}  // namespace elsewise::catboost_import
