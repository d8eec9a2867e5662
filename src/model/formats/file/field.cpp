#include "model/formats/file/field.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <optional>
#include <set>

#include "model/formats/file/base64.h"
#include "model/formats/file/words.h"
#include "model/map.h"
#include "numeric/norm.h"

namespace elsewise::model_file {
namespace {

using nlohmann::json;

constexpr Words<3> kPackings{"float64", "float32", "int32"};
/// The most of a file's own text that a message repeats.
constexpr std::size_t kQuotedBytes = 200;

std::optional<double> number_in(const json& value) {
  if (value.is_number()) return value.get<double>();
  if (value.is_null()) return kMissing;
  if (value == "inf") return kInfinity;
  if (value == "-inf") return -kInfinity;
  return std::nullopt;
}

template <class T>
std::vector<double> values_in(const std::string& bytes) {
  static_assert(std::endian::native == std::endian::little);
  if (bytes.size() % sizeof(T) != 0) throw InputError(fmt::format("its bytes are no multiple of {}", sizeof(T)));
  limits::kTreeValues.check(bytes.size() / sizeof(T));
  std::vector<double> values(bytes.size() / sizeof(T));
  for (std::size_t k = 0; k < values.size(); ++k) {
    T value{};
    std::memcpy(&value, &bytes[k * sizeof(T)], sizeof(T));
    values[k] = value;
  }
  return values;
}

}  // namespace

Document::Document(std::string_view text, const JsonSurvey& survey) {
  limits::kFileEntries.check(survey.entries);
  std::string rest;
  const char* copied = text.data();
  for (const auto& [name, run] : survey.long_texts) {
    if (std::ranges::count(kPackings, name) == 0 || run.find('\\') != std::string_view::npos) continue;
    rest.append(copied, run.data()).append(fmt::format("@{}", runs_.size()));
    runs_.push_back(run);
    copied = run.data() + run.size();
  }
  rest.append(copied, text.data() + text.size());
  try {
    root_ = std::make_unique<json>(json::parse(rest));
  } catch (const json::exception& error) {
    // The parser's own column is off by the runs that were taken out.
    std::string why = error.what();
    why.erase(0, why.find("] ") + 2);
    if (const std::size_t column = why.find(", column"); column != std::string::npos && !runs_.empty())
      why.erase(column, why.find(':', column) - column);
    throw InputError(fmt::format("the JSON is damaged or cut short: {}",
                                 why.substr(0, why.find("; last read")).substr(0, kQuotedBytes)));
  }
}

Document::~Document() = default;

std::string_view Document::run(std::string_view stand_in) const {
  std::size_t place = runs_.size();
  if (stand_in.starts_with('@')) std::from_chars(stand_in.data() + 1, stand_in.data() + stand_in.size(), place);
  return place < runs_.size() ? runs_[place] : stand_in;
}

void Field::refuse(std::string_view why) const {
  throw InputError(path_.empty() ? std::string(why) : fmt::format("{}: {}", path_, why));
}

void Field::check(const Limit& limit, std::size_t count) const {
  at_place(path_, [&] { limit.check(count); });
}

bool Field::has(std::string_view name) const {
  require(value_->is_object(), "must be an object");
  return value_->contains(name);
}

Field Field::operator[](std::string_view name) const {
  if (!has(name)) refuse(fmt::format("the field \"{}\" is missing", name));
  return {*document_, *value_->find(name), fmt::format("{}{}{}", path_, path_.empty() ? "" : ".", name)};
}

std::vector<std::string> Field::names() const {
  require(value_->is_object(), "must be an object");
  std::vector<std::string> all;
  for (const auto& entry : value_->items()) all.push_back(entry.key());
  return all;
}

void Field::allow(std::initializer_list<std::string_view> known) const {
  for (const std::string& name : names()) {
    if (std::ranges::count(known, name) == 0)
      refuse(fmt::format("the field \"{:.{}}\" is not known here; there are {}", name, kQuotedBytes,
                         fmt::join(known.begin(), known.end(), ", ")));
  }
}

bool Field::flag(std::string_view name) const {
  if (!has(name)) return false;
  const Field field = (*this)[name];
  field.require(field.value_->is_boolean(), "must be true or false");
  return field.value_->get<bool>();
}

std::vector<Field> Field::items(const Limit& limit) const {
  require(value_->is_array(), "must be a list");
  check(limit, value_->size());
  std::vector<Field> all;
  all.reserve(value_->size());
  for (const json& item : *value_) all.emplace_back(*document_, item, fmt::format("{}[{}]", path_, all.size()));
  return all;
}

std::vector<std::string> Field::distinct_texts(const Limit& limit) const {
  std::vector<std::string> texts;
  std::set<std::string_view> seen;
  for (const Field& item : items(limit)) {
    item.require(seen.insert(item.text()).second, "repeats an earlier one");
    texts.push_back(item.text());
  }
  return texts;
}

const std::string& Field::text() const {
  require(value_->is_string(), "must be text");
  return value_->get_ref<const std::string&>();
}

std::size_t Field::word(std::span<const std::string_view> words) const {
  const auto found = std::ranges::find(words, text());
  if (found == words.end())
    refuse(fmt::format("\"{:.{}}\" is not one of {}", text(), kQuotedBytes, fmt::join(words, ", ")));
  return static_cast<std::size_t>(found - words.begin());
}

double Field::number() const {
  const std::optional<double> value = number_in(*value_);
  if (!value) refuse("must be a number");
  return *value;
}

double Field::finite() const {
  require(std::isfinite(number()), "must be a finite number");
  return number();
}

std::size_t Field::place(std::size_t count) const {
  const double value = number();
  if (!(value >= 0 && value < static_cast<double>(count) && value == std::floor(value)))
    refuse(fmt::format("is {}, but must be a whole number of at least 0 and below {}", value, count));
  return static_cast<std::size_t>(value);
}

std::vector<double> Field::unpacked() const {
  allow({kPackings[0], kPackings[1], kPackings[2]});
  require(value_->size() == 1, "must have just one of float64, float32 and int32");
  const std::string& packing = value_->begin().key();
  const Field field = (*this)[packing];
  const std::string_view run = document_->run(field.text());
  return at_place(field.path_, [&] {
    const std::string bytes = from_base64(run);
    if (packing == "int32") return values_in<std::int32_t>(bytes);
    return packing == "float32" ? values_in<float>(bytes) : values_in<double>(bytes);
  });
}

std::vector<double> Field::numbers() const {
  if (value_->is_object()) return unpacked();
  require(value_->is_array(), "must be a list of numbers");
  std::vector<double> values;
  values.reserve(value_->size());
  for (const json& item : *value_) {
    const std::optional<double> value = number_in(item);
    if (!value) throw InputError(fmt::format("{}[{}]: must be a number", path_, values.size()));
    values.push_back(*value);
  }
  return values;
}

std::vector<double> Field::numbers(std::size_t count) const {
  std::vector<double> values = numbers();
  if (values.size() != count) refuse(fmt::format("has {} numbers, but needs {}", values.size(), count));
  return values;
}

std::vector<double> Field::matrix(std::size_t columns) const {
  std::vector<double> values;
  if (value_->is_object()) {
    values = unpacked();
    if (values.size() % columns != 0)
      refuse(fmt::format("has {} numbers, which are not rows of {}", values.size(), columns));
    return values;
  }
  for (const Field& row : items()) {
    const std::vector<double> own = row.numbers(columns);
    values.insert(values.end(), own.begin(), own.end());
  }
  return values;
}

void Field::require_floats(std::span<const double> values) const {
  for (const double value : values) {
    if (!fits_float(value)) refuse(fmt::format("has {}, but its numbers must be finite in float32", value));
  }
}

}  // namespace elsewise::model_file
