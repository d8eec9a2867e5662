// Checked access to JSON. Each function throws InputError, with the path of the field, such as parts[0].inputs[2].
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "table/json_guard.h"
#include "table/limits.h"

namespace elsewise::model_file {

class Document;

/// One value of a Document, which must outlive it.
class Field {
 public:
  Field(const Document& document, const nlohmann::json& value, std::string path)
      : document_(&document), value_(&value), path_(std::move(path)) {}

  [[nodiscard]] const std::string& path() const { return path_; }
  [[noreturn]] void refuse(std::string_view why) const;
  void require(bool holds, std::string_view why) const {
    if (!holds) refuse(why);
  }
  void check(const Limit& limit, std::size_t count) const;

  /// Of an object.
  [[nodiscard]] bool has(std::string_view name) const;
  [[nodiscard]] Field operator[](std::string_view name) const;
  [[nodiscard]] std::vector<std::string> names() const;
  /// Refuses any other field.
  void allow(std::initializer_list<std::string_view> known) const;
  /// False if it is absent.
  [[nodiscard]] bool flag(std::string_view name) const;

  /// Of a list.
  [[nodiscard]] std::vector<Field> items(const Limit& limit = limits::kFileEntries) const;
  [[nodiscard]] std::vector<std::string> distinct_texts(const Limit& limit) const;

  [[nodiscard]] const std::string& text() const;
  /// The place of a text among some words.
  [[nodiscard]] std::size_t word(std::span<const std::string_view> words) const;
  /// NaN and the infinities too.
  [[nodiscard]] double number() const;
  [[nodiscard]] double finite() const;
  /// A whole number from 0 to below `count`.
  [[nodiscard]] std::size_t place(std::size_t count) const;

  /// A list of numbers, plain or in base 64.
  [[nodiscard]] std::vector<double> numbers() const;
  [[nodiscard]] std::vector<double> numbers(std::size_t count) const;
  /// The rows of a matrix, one after another.
  [[nodiscard]] std::vector<double> matrix(std::size_t columns) const;
  /// Refuses NaN, and what float32 cannot hold, among this field's `values`.
  void require_floats(std::span<const double> values) const;

 private:
  [[nodiscard]] std::vector<double> unpacked() const;

  const Document* document_;
  const nlohmann::json* value_;
  std::string path_;
};

/// Parsed JSON. Its long runs of base 64 stay in the text, which must outlive it: they are most of a large file, and
/// the parser would be slow to copy them.
class Document {
 public:
  Document(std::string_view text, const JsonSurvey& survey);
  Document(const Document&) = delete;
  Document& operator=(const Document&) = delete;
  ~Document();

  [[nodiscard]] Field root() const { return {*this, *root_, ""}; }
  /// The run that a string stands for, or else that string.
  [[nodiscard]] std::string_view run(std::string_view stand_in) const;

 private:
  std::vector<std::string_view> runs_;
  std::unique_ptr<nlohmann::json> root_;
};

}  // namespace elsewise::model_file
