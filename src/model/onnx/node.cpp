#include "model/onnx/node.h"

#include <fmt/format.h>

#include "elsewise/error.h"

namespace elsewise::onnx_import {

const Tensor& Node::input(std::size_t index) const {
  if (!has_input(index)) throw InputError(fmt::format("input {} is missing", index + 1));
  return *inputs[index];
}

bool Node::has(const std::string& name) const { return attributes.contains(name) && attributes.at(name).size() > 0; }

const Tensor& Node::attribute(const std::string& name) const { return any_of({name.c_str()}); }

const Tensor& Node::any_of(std::initializer_list<const char*> names) const {
  for (const char* name : names) {
    if (has(name)) return attributes.at(name);
  }
  throw InputError(fmt::format("the attribute \"{}\" is missing", *names.begin()));
}

double Node::number(const std::string& name, double fallback) const {
  return has(name) ? attribute(name).constants().front() : fallback;
}

std::int64_t Node::integer(const std::string& name, std::int64_t fallback) const {
  return has(name) ? attribute(name).integers().front() : fallback;
}

std::string Node::text(const std::string& name, const std::string& fallback) const {
  return has(name) ? attribute(name).names().front() : fallback;
}

}  // namespace elsewise::onnx_import
