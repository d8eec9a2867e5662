#include "table/json_guard.h"

#include <nlohmann/json.hpp>

#include "table/limits.h"

namespace elsewise {
namespace {

/// Walks a document without building it.
class JsonGuard final : public nlohmann::json::json_sax_t {
 public:
  explicit JsonGuard(std::size_t bytes) : left_(bytes) {}

  bool start_object(std::size_t size) override { return open(size); }
  bool start_array(std::size_t size) override { return open(size); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool string(string_t& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool key(string_t& /*value*/) override { return true; }
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*why*/) override {
    return false;
  }

 private:
  bool open(std::size_t size) {
    limits::kNesting.check(++depth_);
    if (size == static_cast<std::size_t>(-1)) return true;
    if (size > left_) throw InputError("a list claims more entries than the file has bytes");
    left_ -= size;
    return true;
  }

  bool close() {
    --depth_;
    return true;
  }

  std::size_t left_;
  std::size_t depth_ = 0;
};

}  // namespace

void guard_json(std::string_view bytes, bool is_binary) {
  using Input = nlohmann::json::input_format_t;
  JsonGuard guard(bytes.size());
  nlohmann::json::sax_parse(bytes, &guard, is_binary ? Input::ubjson : Input::json);
}

}  // namespace elsewise
