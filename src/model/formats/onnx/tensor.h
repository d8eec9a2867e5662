// The importer runs a graph once on a single symbolic row. Every value is then a constant, or an affine form of wires:
// the inputs, their levels, and the outputs of non-linear operators.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/map.h"

namespace elsewise::onnx_import {

struct Form {
  struct Term {
    std::size_t wire;
    double factor;
    bool operator==(const Term&) const = default;
  };
  std::vector<Term> terms;  ///< A wire may appear more than once.
  double constant = 0;

  Storage type = Storage::float32;
  /// How the graph computes it from its one wire, if that is element by element.
  std::optional<std::vector<Step>> steps{};
  /// It came through a sigmoid or a like curve, and through no dense layer since. As an output, it is then no logit.
  bool is_squashed = false;

  static Form of(std::size_t wire) { return {{{wire, 1}}, 0, Storage::float32, std::vector<Step>()}; }
  /// The wire, if the form is just that.
  [[nodiscard]] std::optional<std::size_t> lone_wire() const;
  /// Its memory, in terms. The struct itself takes about four.
  [[nodiscard]] std::size_t weight() const { return 4 + terms.size() + (steps ? steps->size() : 0); }
  /// Adds factor * other.
  void add(const Form& other, double factor);
  /// factor * this + shift
  [[nodiscard]] Form times(double factor, double shift = 0) const;
  [[nodiscard]] Form cast(Storage to) const;
  /// The same sum, with the wires in order, each once, and none with a factor of 0.
  [[nodiscard]] Form merged() const;
  /// The factor that turns `other` into this, or NaN.
  [[nodiscard]] double ratio_to(const Form& other) const;
  bool operator==(const Form& other) const { return terms == other.terms && constant == other.constant; }
};

using Shape = std::vector<std::int64_t>;

/// The number of elements. Throws InputError if it is negative or beyond the limit.
std::size_t count(std::span<const std::int64_t> shape);

/// One of the three lists holds the elements, in row-major order.
struct Tensor {
  Shape shape;
  std::vector<double> numbers;
  std::vector<std::string> strings;
  std::vector<Form> forms;
  Storage type = Storage::float32;  ///< Of the numbers.

  [[nodiscard]] std::size_t size() const { return count(shape); }
  [[nodiscard]] bool is_constant() const { return forms.empty(); }
  /// The memory of its largest Form, in terms.
  [[nodiscard]] std::size_t heaviest() const;
  [[nodiscard]] Form form(std::size_t index) const;
  [[nodiscard]] std::vector<Form> all_forms() const;
  /// A constant's elements as text.
  [[nodiscard]] std::vector<std::string> names() const;
  /// The elements of a constant. Throws InputError for any other tensor.
  [[nodiscard]] const std::vector<double>& constants() const;
  [[nodiscard]] Shape integers() const;
  /// An axis counted from either end. Throws InputError if there is none such.
  [[nodiscard]] std::size_t axis(std::int64_t number) const;
};

/// An empty list with room for the shape. Throws InputError if so many forms of this weight would pass the limit.
std::vector<Form> room_for(const Shape& shape, std::size_t weight);

inline Tensor scalar(double value) { return {{}, {value}, {}, {}}; }
Tensor list_of(const Shape& values);
/// A constant if no form has a term.
Tensor from_forms(Shape shape, std::vector<Form> forms);

Tensor reshape(Tensor tensor, Shape shape);
/// Repeats the tensor until it fits `shape`, with NumPy's broadcasting.
Tensor broadcast(const Tensor& tensor, const Shape& shape);
/// Axis i of the result is axis order[i] of the tensor.
Tensor permute(const Tensor& tensor, const Shape& order);
Tensor gather(const Tensor& tensor, const Tensor& indices, std::int64_t axis);
Tensor concatenate(std::span<const Tensor* const> parts, std::int64_t axis);

enum class Arithmetic { add, subtract, multiply, divide };
/// Element by element, with NumPy's broadcasting. Throws InputError if the result is not affine.
Tensor combine(Arithmetic operation, const Tensor& a, const Tensor& b);
/// `rows` times a constant matrix, which is stored transposed if `transposed`.
Tensor multiply(const Tensor& rows, const Tensor& matrix, bool transposed);

}  // namespace elsewise::onnx_import
