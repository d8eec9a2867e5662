#include "model/onnx/import.h"

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include <set>
#include <utility>

#include "elsewise/error.h"
#include "model/onnx/node.h"
#include "model/onnx/stored_tensors.h"
#include "table/file.h"

namespace elsewise {
namespace onnx_import {
namespace {

using onnx::TensorProto;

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
  for (const Form& form : tensor.forms) terms += form.weight();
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
