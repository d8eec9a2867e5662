// The only file that knows protobuf.
#include "model/onnx/import.h"

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include <bit>
#include <cstring>
#include <set>
#include <utility>

#include "elsewise/error.h"
#include "model/onnx/node.h"
#include "table/cell.h"
#include "table/file.h"

namespace elsewise {
namespace onnx_import {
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

/// The files beside a model that hold its weights.
class WeightFiles {
 public:
  WeightFiles(const std::filesystem::path& folder, Digest& digest)
      : folder_(folder.empty() ? "." : folder), digest_(digest) {}

  std::string_view raw_data(const TensorProto& proto) {
    if (proto.data_location() != TensorProto::EXTERNAL) return proto.raw_data();
    std::map<std::string, std::string> entries;
    for (const auto& entry : proto.external_data()) entries[entry.key()] = entry.value();
    const std::string_view bytes = file(entries["location"]);
    const auto size = static_cast<double>(bytes.size());
    const double offset = parse_number(entries["offset"]).value_or(0);
    const double length = parse_number(entries["length"]).value_or(size - offset);
    if (offset < 0 || length < 0 || offset + length > size) {
      throw InputError(
          fmt::format(R"("{}" lies past the end of the weight file "{}")", proto.name(), entries["location"]));
    }
    return bytes.substr(static_cast<std::size_t>(offset), static_cast<std::size_t>(length));
  }

 private:
  const std::string& file(const std::string& location) {
    if (const auto known = files_.find(location); known != files_.end()) return known->second;
    // Links are followed first, so that a model cannot name, or lead to, any other file of the user's.
    std::error_code error;
    const auto inside = std::filesystem::relative(folder_ / location, folder_, error);
    if (error || inside.empty() || *inside.begin() == "..") {
      throw InputError(fmt::format("the weight file \"{}\" is outside the model's own folder", location));
    }
    if (!std::filesystem::is_regular_file(folder_ / inside, error)) {
      throw InputError(fmt::format("the weight file \"{}\" must be beside the model, but is not", location));
    }
    digest_.add(files_[location] = read_bytes(folder_ / inside, limits::kModelBytes));
    return files_[location];
  }

  std::filesystem::path folder_;
  Digest& digest_;
  std::map<std::string, std::string> files_;
};

Tensor read_tensor(const TensorProto& proto, WeightFiles& files) {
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
      break;
    case TensorProto::INT64:
      tensor.numbers = numbers_of<std::int64_t>(raw, proto.int64_data());
      break;
    case TensorProto::INT32:
      tensor.numbers = numbers_of<std::int32_t>(raw, proto.int32_data());
      break;
    case TensorProto::UINT8:
    case TensorProto::BOOL:
      tensor.numbers = numbers_of<std::uint8_t>(raw, proto.int32_data());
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

Tensor read_attribute(const onnx::AttributeProto& proto, WeightFiles& files) {
  if (proto.has_t()) return read_tensor(proto.t(), files);
  if (proto.has_s()) return {{}, {}, {proto.s()}, {}};
  if (proto.type() == onnx::AttributeProto::FLOAT) return {{}, {proto.f()}, {}, {}};
  if (proto.type() == onnx::AttributeProto::INT) return {{}, {static_cast<double>(proto.i())}, {}, {}};
  if (proto.strings_size() > 0)
    return {{proto.strings_size()}, {}, {proto.strings().begin(), proto.strings().end()}, {}};
  if (proto.ints_size() > 0) return {{proto.ints_size()}, {proto.ints().begin(), proto.ints().end()}, {}, {}};
  return {{proto.floats_size()}, {proto.floats().begin(), proto.floats().end()}, {}, {}};
}

Storage storage_of(const onnx::ValueInfoProto& input) {
  switch (input.type().tensor_type().elem_type()) {
    case TensorProto::FLOAT:
      return Storage::float32;
    case TensorProto::DOUBLE:
      return Storage::float64;
    case TensorProto::INT32:
    case TensorProto::INT64:
      return Storage::integer;
    case TensorProto::STRING:
      return Storage::text;
    default:
      throw InputError(fmt::format("the input \"{}\" is not a tensor of floats, integers or strings", input.name()));
  }
}

/// An input's shape for a single row.
Shape row_shape(const onnx::ValueInfoProto& input) {
  Shape shape;
  for (const auto& dimension : input.type().tensor_type().shape().dim()) shape.push_back(dimension.dim_value());
  if (!shape.empty() && (shape.size() > 1 || shape[0] <= 0)) shape[0] = 1;
  if (shape.empty() || count(shape) == 0)
    throw InputError(fmt::format("the input \"{}\" must state its number of columns", input.name()));
  return shape;
}

bool is_default_domain(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

std::string operator_name(const onnx::NodeProto& node) {
  return is_default_domain(node.domain()) ? node.op_type() : node.domain() + "." + node.op_type();
}

const Operators& operators() {
  static const Operators all = [] {
    Operators table = shape_operators();
    for (const auto more : {layer_operators, column_operators, predictor_operators}) table.merge(more());
    return table;
  }();
  return all;
}

void check_operators(const onnx::GraphProto& graph) {
  std::set<std::string> unsupported;
  for (const auto& node : graph.node()) {
    if (!operators().contains(operator_name(node))) unsupported.insert(operator_name(node));
  }
  if (unsupported.empty()) return;
  throw InputError(
      fmt::format("unsupported ONNX operator{}: {}", unsupported.size() > 1 ? "s" : "", fmt::join(unsupported, ", ")));
}

void check_size(const onnx::GraphProto& graph) {
  limits::kGraphNodes.check(graph.node_size());
  std::size_t weights = 0;
  for (const auto& initializer : graph.initializer()) {
    at_place(fmt::format("\"{}\"", initializer.name()), [&] {
      limits::kGraphWeights.check(weights += count(Shape(initializer.dims().begin(), initializer.dims().end())));
    });
  }
}

/// A tensor's memory, in terms.
std::size_t terms_in(const Tensor& tensor) {
  std::size_t terms = (tensor.numbers.size() + 1) / 2;
  for (const std::string& text : tensor.strings) terms += 2 + text.size() / sizeof(Form::Term);
  for (const Form& form : tensor.forms)
    terms += sizeof(Form) / sizeof(Form::Term) + form.terms.size() + (form.steps ? form.steps->size() : 0);
  return terms;
}

class Interpreter {
 public:
  Interpreter(const std::filesystem::path& folder, Digest& digest) : files_(folder, digest) {}

  std::shared_ptr<Model> run(const onnx::ModelProto& model) {
    const auto& graph = model.graph();
    check_size(graph);
    check_operators(graph);
    for (const auto& opset : model.opset_import()) {
      if (is_default_domain(opset.domain())) opset_ = opset.version();
    }
    for (const auto& initializer : graph.initializer()) values_[initializer.name()] = read_tensor(initializer, files_);
    const bool is_matrix = add_inputs(graph);
    for (const auto& output : graph.output()) ++uses_[output.name()];
    for (const auto& node : graph.node()) {
      for (const auto& name : node.input()) ++uses_[name];
    }
    for (const auto& node : graph.node()) {
      try {
        if (node.output_size() > 0) run_node(node);
      } catch (const InputError& error) {
        throw InputError(fmt::format("{} node \"{}\": {}", node.op_type(),
                                     node.name().empty() ? node.output(0) : node.name(), error.what()));
      }
    }
    std::vector<const Tensor*> outputs;
    for (const auto& output : graph.output()) outputs.push_back(&value(output.name()));
    return circuit_.finish(outputs, is_matrix);
  }

 private:
  /// Returns whether there is just one tensor.
  bool add_inputs(const onnx::GraphProto& graph) {
    std::size_t tensors = 0;
    std::size_t columns = 0;
    for (const auto& input : graph.input()) {
      if (values_.contains(input.name())) continue;
      const Storage storage = storage_of(input);
      Tensor tensor{row_shape(input), {}, {}, {}};
      for (std::size_t i = 0; i < tensor.size(); ++i) tensor.forms.push_back(circuit_.add_input(input.name(), storage));
      ++tensors;
      columns += tensor.size();
      values_[input.name()] = std::move(tensor);
    }
    if (tensors > 1 && columns > tensors) throw InputError("the inputs must be one matrix, or one column each");
    return tensors == 1;
  }

  void run_node(const onnx::NodeProto& proto) {
    Tensor second{{0}, {}, {}, {}};
    Node node{{}, {}, opset_, circuit_, second};
    for (const auto& name : proto.input()) node.inputs.push_back(name.empty() ? nullptr : &value(name));
    for (const auto& attribute : proto.attribute())
      node.attributes[attribute.name()] = read_attribute(attribute, files_);
    Tensor result = operators().at(operator_name(proto))(node);
    // The circuit keeps the input of an activation, which is larger than its result.
    limits::kGraphTerms.check(terms_ += std::max(terms_in(result), node.has_input(0) ? terms_in(node.input(0)) : 0));
    for (const auto& name : proto.input()) {
      if (--uses_[name] == 0) values_.erase(name);
    }
    values_[proto.output(0)] = std::move(result);
    if (proto.output_size() > 1 && second.size() > 0) values_[proto.output(1)] = std::move(second);
  }

  [[nodiscard]] const Tensor& value(const std::string& name) const {
    const auto found = values_.find(name);
    if (found == values_.end()) {
      throw InputError(fmt::format("no earlier node gives \"{}\"; the graph is cyclic or incomplete", name));
    }
    return found->second;
  }

  WeightFiles files_;
  Circuit circuit_;
  std::map<std::string, Tensor> values_;
  std::map<std::string, std::size_t> uses_;  ///< Still to come. A value is dropped after its last.
  std::int64_t opset_ = 0;
  std::size_t terms_ = 0;
};

}  // namespace
}  // namespace onnx_import

std::shared_ptr<Model> import_onnx(const std::string& bytes, const std::filesystem::path& folder, Digest& digest) {
  onnx::ModelProto model;
  if (!model.ParseFromString(bytes) || !model.has_graph()) {
    throw InputError("not an ONNX model or one that XGBoost or LightGBM saved, or a damaged one");
  }
  return onnx_import::Interpreter(folder, digest).run(model);
}

}  // namespace elsewise
