#include "model/formats/onnx/stored_tensors.h"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <cstring>

#include "elsewise/error.h"
#include "table/cell.h"
#include "table/file.h"
#include "table/system.h"

namespace elsewise::onnx_import {
namespace {

using onnx::TensorProto;

template <class T, class Field>
std::vector<double> numbers_of(std::string_view raw, const Field& typed) {
  static_assert(std::endian::native == std::endian::little, "raw_data is little-endian");
  if (raw.empty()) return {typed.begin(), typed.end()};
  std::vector<T> values(raw.size() / sizeof(T));
  if (!values.empty()) std::memcpy(values.data(), raw.data(), values.size() * sizeof(T));
  return {values.begin(), values.end()};
}

std::string read_within(const std::filesystem::path& folder, const std::string& location) {
  // Links are followed first, so that a model cannot name, or lead to, any other file of the user's.
  std::error_code error;
  const auto inside = std::filesystem::relative(folder / path_of(location), folder, error);
  if (error || inside.empty() || *inside.begin() == "..") {
    throw InputError(fmt::format("the weight file \"{}\" is outside the model's own folder", location));
  }
  if (!std::filesystem::is_regular_file(folder / inside, error)) {
    throw InputError(fmt::format("the weight file \"{}\" must be beside the model, but is not", location));
  }
  return read_bytes(folder / inside, limits::kModelBytes);
}

}  // namespace

std::string_view WeightReader::raw_data(const TensorProto& proto) {
  if (proto.data_location() != TensorProto::EXTERNAL) return proto.raw_data();
  std::map<std::string, std::string> entries;
  for (const auto& entry : proto.external_data()) entries[entry.key()] = entry.value();
  const std::string_view bytes = file(entries["location"]);
  const auto size = static_cast<double>(bytes.size());
  const auto count_of_bytes = [&](const std::string& key, double usual) {
    const auto count = entries[key].empty() ? usual : parse_number(entries[key]);
    if (!count || *count != std::floor(*count))
      throw InputError(fmt::format(R"(the {} of "{}" in its weight file is no whole number)", key, proto.name()));
    return *count;
  };
  const double offset = count_of_bytes("offset", 0);
  const double length = count_of_bytes("length", size - offset);
  if (offset < 0 || length < 0 || offset + length > size) {
    throw InputError(
        fmt::format(R"("{}" lies past the end of the weight file "{}")", proto.name(), entries["location"]));
  }
  return bytes.substr(static_cast<std::size_t>(offset), static_cast<std::size_t>(length));
}

const std::string& WeightReader::file(const std::string& location) {
  const std::filesystem::path path = path_of(location).lexically_normal();
  if (!files_.at_hand.contains(path)) {
    if (!files_.folder) throw InputError(fmt::format("the weights must be inside the model, not in \"{}\"", location));
    files_.at_hand.emplace(path, read_within(files_.folder->empty() ? "." : *files_.folder, location));
  }
  const std::string& bytes = files_.at_hand.at(path);
  if (used_.insert(location).second) digest_.add(bytes);
  return bytes;
}

Tensor read_tensor(const TensorProto& proto, WeightReader& files) {
  Tensor tensor{{proto.dims().begin(), proto.dims().end()}, {}, {}, {}};
  const std::size_t size = at_place(fmt::format("\"{}\"", proto.name()), [&] { return tensor.size(); });
  // One more than fits, so that too many are noticed, but not converted.
  const std::string_view raw = files.raw_data(proto).substr(0, (size + 1) * sizeof(double));
  switch (proto.data_type()) {
    case TensorProto::FLOAT:
      tensor.numbers = numbers_of<float>(raw, proto.float_data());
      break;
    case TensorProto::DOUBLE:
      tensor.numbers = numbers_of<double>(raw, proto.double_data());
      tensor.type = Storage::float64;
      break;
    case TensorProto::INT64:
      tensor.numbers = numbers_of<std::int64_t>(raw, proto.int64_data());
      tensor.type = Storage::integer;
      break;
    case TensorProto::INT32:
      tensor.numbers = numbers_of<std::int32_t>(raw, proto.int32_data());
      tensor.type = Storage::integer;
      break;
    case TensorProto::UINT8:
    case TensorProto::BOOL:
      tensor.numbers = numbers_of<std::uint8_t>(raw, proto.int32_data());
      tensor.type = Storage::integer;
      break;
    case TensorProto::STRING:
      tensor.strings.assign(proto.string_data().begin(), proto.string_data().end());
      break;
    default:
      throw InputError(fmt::format("\"{}\" has data type {}, which is not supported", proto.name(), proto.data_type()));
  }
  if (tensor.numbers.size() + tensor.strings.size() != size) {
    throw InputError(fmt::format("\"{}\" does not have as many values as its shape says", proto.name()));
  }
  return tensor;
}

Tensor read_attribute(const onnx::AttributeProto& proto, WeightReader& files) {
  if (proto.has_t()) return read_tensor(proto.t(), files);
  if (proto.has_s()) return {{}, {}, {proto.s()}, {}};
  if (proto.has_f() || proto.type() == onnx::AttributeProto::FLOAT) return {{}, {proto.f()}, {}, {}};
  if (proto.has_i() || proto.type() == onnx::AttributeProto::INT) return reshape(list_of({proto.i()}), {});
  if (proto.strings_size() > 0)
    return {{proto.strings_size()}, {}, {proto.strings().begin(), proto.strings().end()}, {}};
  if (proto.ints_size() > 0) return list_of(Shape(proto.ints().begin(), proto.ints().end()));
  return {{proto.floats_size()}, {proto.floats().begin(), proto.floats().end()}, {}, {}};
}

}  // namespace elsewise::onnx_import
