// Models from a file, or from a Python predictor.
#include <pybind11/numpy.h>

#include <algorithm>
#include <functional>

#include "bindings.h"
#include "interruptible.h"
#include "model/model.h"

namespace elsewise::python {
namespace {

using SharedObject = std::shared_ptr<const py::object>;

/// Any thread may be the last to drop it.
SharedObject shared(py::handle object) {
  return {new py::object(py::reinterpret_borrow<py::object>(object)), [](const py::object* last) {
            const py::gil_scoped_acquire acquired;
            delete last;
          }};
}

py::list texts_or_none(std::span<const std::string_view> cells) {
  py::list texts;
  for (const std::string_view cell : cells) texts.append(cell.data() == nullptr ? py::none() : py::cast(cell));
  return texts;
}

/// Calls a method of the Python predictor with a batch of columns, and copies what it gives.
template <class T>
void ask(const SharedObject& predictor, const char* method, std::span<const Callback::Values> columns,
         std::span<T> results) {
  const py::gil_scoped_acquire acquired;
  py::list values;
  for (const Callback::Values& column : columns) {
    values.append(column.numbers.empty() ? py::object(texts_or_none(column.texts))
                                         : py::array_t<double>(std::ssize(column.numbers), column.numbers.data()));
  }
  const auto given = predictor->attr(method)(values).cast<py::array_t<T, py::array::c_style | py::array::forcecast>>();
  if (given.size() != std::ssize(results))
    throw InputError("the model's function gave another number of outputs than before");
  std::copy_n(given.data(), results.size(), results.begin());
}

/// Each column is its name, whether it is text, and whether it takes a missing cell.
HeldModel make_callback(const std::vector<std::tuple<std::string, bool, bool>>& columns, Texts classes,
                        ModelOutput output, py::handle predictor, bool classifies,
                        std::optional<std::pair<std::size_t, double>> cut_off) {
  Callback callback{{}, std::move(classes), output, std::bind_front(ask<double>, shared(predictor), "score")};
  for (const auto& [name, is_text, takes_missing] : columns) callback.columns.push_back({name, is_text, takes_missing});
  if (classifies) callback.predict = std::bind_front(ask<std::size_t>, shared(predictor), "classify");
  if (cut_off) callback.cut_off = {cut_off->first, cut_off->second};
  return {make_model(std::move(callback))};
}

}  // namespace

void bind_models(py::module_& module) {
  py::class_<HeldModel>(module, "Model")
      .def_static("load",
                  [](const std::filesystem::path& path, const Texts& classes) {
                    return run_interruptibly({}, py::none(), [=](const Options& /*unused*/) {
                      return HeldModel{load_model(path, classes)};
                    });
                  })
      .def_static("callback", &make_callback)
      .def("encoded_levels",
           [](const HeldModel& held) {
             std::vector<Texts> levels;
             for (const ModelInput& input : held.model->signature().inputs) levels.push_back(input.levels);
             return levels;
           })
      .def("reads_float64",
           [](const HeldModel& held) {
             return std::ranges::count(held.model->signature().inputs, Storage::float64, &ModelInput::storage) > 0;
           })
      .def_property_readonly("output", [](const HeldModel& held) { return stated_output(*held.model); });
}

}  // namespace elsewise::python
