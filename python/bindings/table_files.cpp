// Tables from files, read as the command reads its --data.
#include <algorithm>

#include "bindings.h"
#include "inputs.h"

namespace elsewise::python {
namespace {

/// The model's inputs show where the header is. `flags` are the command's words, such as {"--separator", ";"}.
SharedTable read_table(const std::filesystem::path& path, const std::filesystem::path& model, const Texts& flags) {
  std::vector<const char*> words{"elsewise", "inspect", "--model", model.c_str(), "--data", path.c_str()};
  std::ranges::transform(flags, std::back_inserter(words), [](const std::string& word) { return word.c_str(); });
  const auto arguments = cli::parse_arguments(static_cast<int>(words.size()), words.data());
  if (!arguments) throw InputError("these are no flags for reading a table");
  return std::make_shared<Table>(cli::Inputs(*arguments).data());
}

}  // namespace

void bind_table_files(py::module_& module) {
  py::reinterpret_borrow<py::class_<Table, SharedTable>>(module.attr("Table"))
      .def_static("read", &read_table, py::call_guard<py::gil_scoped_release>())
      .def_property_readonly("columns", &Table::columns);
}

}  // namespace elsewise::python
