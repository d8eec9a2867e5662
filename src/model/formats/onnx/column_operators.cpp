// Operators that prepare columns: scalers, imputers and encoders.
#include <algorithm>
#include <cmath>
#include <utility>

#include "elsewise/error.h"
#include "model/formats/onnx/node.h"

namespace elsewise::onnx_import {
namespace {

Tensor scaler(const Node& node) {
  Tensor values = node.input(0);
  for (Form& form : values.forms) form = form.type == Storage::integer ? form.cast(Storage::float32) : form;
  values = combine(Arithmetic::multiply, combine(Arithmetic::subtract, values, node.attribute("offset")),
                   node.attribute("scale"));
  for (Form& form : values.forms) form = form.cast(Storage::float32);
  return values;
}

Tensor imputer(const Node& node) {
  if (!node.has("imputed_value_floats") || !std::isnan(node.number("replaced_value_float", 0))) {
    throw InputError("only NaN is supported as the missing value");
  }
  const auto& values = node.attribute("imputed_value_floats").constants();
  Tensor tensor = node.input(0);
  if (values.size() != 1 && values.size() != tensor.size()) throw InputError("the values do not fit the columns");
  for (std::size_t i = 0; i < tensor.forms.size(); ++i) {
    tensor.forms[i] = node.circuit.impute(tensor.forms[i], values[i % values.size()]);
  }
  return tensor;
}

Tensor one_hot(const Node& node) {
  const auto levels = node.any_of({"cats_strings", "cats_int64s"}).names();
  Shape shape = node.input(0).shape;
  shape.push_back(std::ssize(levels));
  std::vector<Form> forms = room_for(shape, node.input(0).heaviest());
  for (const Form& input : node.input(0).all_forms()) {
    const bool are_text = node.has("cats_strings");
    const Form looked_up = are_text || input.type == Storage::text ? input : node.circuit.truncate(input);
    const auto block = node.circuit.encode(looked_up, levels, are_text, node.integer("zeros", 1) != 0);
    forms.insert(forms.end(), block.begin(), block.end());
  }
  return from_forms(std::move(shape), std::move(forms));
}

Tensor label_encoder(const Node& node) {
  const Tensor& keys = node.any_of({"keys_strings", "keys_int64s", "keys_floats", "keys_tensor"});
  const Tensor& values = node.any_of({"values_int64s", "values_floats", "values_strings", "values_tensor"});
  Tensor tensor = node.input(0);
  if (keys.size() != values.size() || tensor.is_constant())
    throw InputError("it needs a column, and a value for each key");
  if (node.circuit.is_label(tensor.forms.front()) && keys.names() == numbered_classes(keys.size())) {
    node.circuit.name_classes(values.names());
    return tensor;
  }
  if (std::ranges::any_of(keys.numbers, [](double key) { return std::isnan(key); })) {
    throw InputError("NaN as a level is not supported; impute it first");
  }
  std::vector<double> codes = values.constants();
  double fallback = 0;
  if (values.type == Storage::integer) fallback = node.number("default_int64", -1);
  if (values.type == Storage::float32) fallback = node.number("default_float", 0);
  codes.push_back(node.number("default_tensor", fallback));
  for (Form& form : tensor.forms) {
    form = node.circuit.encode_as_codes(form, keys.names(), !keys.strings.empty(), codes);
    form.type = values.type;
  }
  return tensor;
}

}  // namespace

Operators column_operators() {
  return {
      {"ai.onnx.ml.Imputer",
       {imputer, {"imputed_value_floats", "imputed_value_int64s", "replaced_value_float", "replaced_value_int64"}}},
      {"ai.onnx.ml.LabelEncoder",
       {label_encoder,
        {"default_float", "default_int64", "default_string", "default_tensor", "keys_floats", "keys_int64s",
         "keys_strings", "keys_tensor", "values_floats", "values_int64s", "values_strings", "values_tensor"}}},
      {"ai.onnx.ml.OneHotEncoder", {one_hot, {"cats_int64s", "cats_strings", "zeros"}}},
      {"ai.onnx.ml.Scaler", {scaler, {"offset", "scale"}}},
  };
}

}  // namespace elsewise::onnx_import
