// The private module elsewise._core. It converts to and from the library's types.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include <cmath>
#include <sstream>
#include <system_error>

#include "command.h"
#include "elsewise/explainer.h"
#include "elsewise/letters.h"
#include "elsewise/report.h"
#include "interruptible.h"
#include "model/model.h"
#include "problem/option_words.h"
#include "report/cautions.h"
#include "report/json.h"
#include "rules.h"
#include "space/columns.h"
#include "space/rules_text.h"
#include "table/output.h"

namespace elsewise::python {
namespace {

namespace py = pybind11;
using Texts = std::vector<std::string>;

using SharedTable = std::shared_ptr<Table>;

SharedTable make_table(const Texts& names, const std::vector<py::list>& columns, std::string source) {
  constexpr std::size_t kRowsForSignals = 1024;
  auto table = std::make_shared<Table>(names, std::move(source));
  Texts cells(columns.size());
  for (std::size_t row = 0; !columns.empty() && row < columns.front().size(); ++row) {
    if (row % kRowsForSignals == 0 && PyErr_CheckSignals() != 0) throw py::error_already_set();
    for (std::size_t c = 0; c < columns.size(); ++c) cells[c] = columns[c][row].cast<std::string_view>();
    table->add_row(cells);
  }
  return table;
}

using SharedObject = std::shared_ptr<const py::object>;

/// Any thread may be the last to drop it.
SharedObject shared(py::handle object) {
  return {new py::object(py::reinterpret_borrow<py::object>(object)), [](const py::object* last) {
            const py::gil_scoped_acquire acquired;
            delete last;
          }};
}

/// Calls a method of the Python predictor with a batch of columns, and copies what it gives.
template <class T>
void ask(const SharedObject& predictor, const char* method, std::span<const Callback::Values> columns,
         std::span<T> results) {
  const py::gil_scoped_acquire acquired;
  py::list values;
  for (const Callback::Values& column : columns) {
    values.append(column.numbers.empty() ? py::cast(column.texts)
                                         : py::array_t<double>(std::ssize(column.numbers), column.numbers.data()));
  }
  const auto given = predictor->attr(method)(values).cast<py::array_t<T, py::array::c_style | py::array::forcecast>>();
  if (given.size() != std::ssize(results))
    throw InputError("the model's function gave another number of outputs than before");
  std::copy_n(given.data(), results.size(), results.begin());
}

std::shared_ptr<const Model> make_callback(const Texts& names, const std::vector<bool>& are_text,
                                           const std::vector<bool>& take_missing, Texts classes, ModelOutput output,
                                           py::handle predictor, bool classifies,
                                           std::optional<std::pair<std::size_t, double>> cut_off) {
  Callback callback{{}, std::move(classes), output, std::bind_front(ask<double>, shared(predictor), "score")};
  for (std::size_t c = 0; c < names.size(); ++c)
    callback.columns.push_back({names[c], are_text.at(c), take_missing.at(c)});
  if (classifies) callback.predict = std::bind_front(ask<std::size_t>, shared(predictor), "classify");
  if (cut_off) callback.cut_off = {cut_off->first, cut_off->second};
  return make_model(std::move(callback));
}

template <class Write>
std::string written(const Write& write) {
  std::ostringstream out;
  write(out);
  return out.str();
}

template <class Write>
void save(const std::filesystem::path& path, const Write& write) {
  const Format format = format_of(path);
  write_output(path, [&](std::ostream& out) { write(out, format); });
}

/// Returns the JSON, and saves the format that `path` asks for, if there is one.
template <class Write>
std::string reported(const std::optional<std::filesystem::path>& path, const Write& write) {
  if (path) save(*path, write);
  return written([&](std::ostream& out) { write(out, Format::json); });
}

struct HeldModel {
  std::shared_ptr<const Model> model;
};

struct Answers {
  Explainer explainer;  ///< For the letters' levers.
  Description description;
  Options options;
  Table rows;
  std::vector<Explanation> results;

  void write(std::ostream& out, Format format) const {
    write_answers(out, format, description, options, rows, results);
  }
};

Texts letters_of(const Answers& all, const std::optional<std::filesystem::path>& own, bool is_html,
                 const std::string& id, const py::object& report) {
  const LetterTemplate wording = own ? read_letter(*own) : default_letter(is_html ? Format::html : Format::text);
  if (is_html && wording.format != Format::html)
    throw InputError("html=True needs a template whose name ends in .html");
  const Letters letters(wording, all.description, all.options, all.rows.columns(), id);
  const std::vector<Levers> levers = run_interruptibly(
      all.options, report,
      [explainer = all.explainer, rows = all.rows](const Options& options) { return explainer.levers(rows, options); });
  Texts texts(levers.size());
  for (std::size_t row = 0; row < levers.size(); ++row)
    texts[row] = letters.letter(all.rows, row, all.results[row], levers[row]);
  return texts;
}

struct FoundLevers {
  Description description;
  Options options;
  Table rows;
  std::vector<Levers> results;
};

void bind_options(py::module_& module) {
  py::enum_<Norm>(module, "Norm").value("one", Norm::one).value("two", Norm::two).value("infinity", Norm::infinity);
  py::enum_<ModelOutput> outputs(module, "ModelOutput");
  for (std::size_t value = 0; value < kOutputWords.size(); ++value)
    outputs.value(std::string(kOutputWords.at(value)).c_str(), static_cast<ModelOutput>(value));
  py::class_<LofLimit>(module, "LofLimit")
      .def_readwrite("enabled", &LofLimit::enabled)
      .def_readwrite("max", &LofLimit::max)
      .def_readwrite("neighbors", &LofLimit::neighbors)
      .def_readwrite("norm", &LofLimit::norm);
  py::class_<Options>(module, "Options")
      .def(py::init())
      .def_property(
          "method", [](const Options& options) { return name(options.method); },
          [](Options& options, std::string_view word) { options.method = method_named(word); })
      .def_readwrite("target", &Options::target)
      .def_readwrite("model_output", &Options::model_output)
      .def_readwrite("threshold", &Options::threshold)
      .def_readwrite("norm", &Options::norm)
      .def_readwrite("continuous", &Options::continuous)
      .def_readwrite("max_changes", &Options::max_changes)
      .def_readwrite("options", &Options::options)
      .def_readwrite("lof", &Options::lof)
      .def_readwrite("polytopes", &Options::polytopes)
      .def_readwrite("cold_start", &Options::cold_start)
      .def_readwrite("prove", &Options::prove)
      .def_readwrite("ranges", &Options::ranges)
      .def_readwrite("gap", &Options::gap)
      .def_readwrite("time_limit", &Options::time_limit)
      .def_readwrite("threads", &Options::threads)
      .def_readwrite("seed", &Options::seed);
}

void bind_results(py::module_& module) {
  py::enum_<Format>(module, "Format").value("csv", Format::csv).value("json", Format::json).value("html", Format::html);
  py::class_<Change>(module, "Change")
      .def_readonly("feature", &Change::feature)
      .def_readonly("old", &Change::from)
      .def_readonly("new", &Change::to)
      .def_property_readonly("range", [](const Change& change) {
        return change.range ? std::optional(std::pair(change.range->low, change.range->high)) : std::nullopt;
      });
  py::class_<Answer>(module, "Answer")
      .def_property_readonly("status", [](const Answer& answer) { return name(answer.status); })
      .def_readonly("distance", &Answer::distance)
      .def_readonly("lower_bound", &Answer::lower_bound)
      .def_readonly("after", &Answer::after)
      .def_readonly("lof", &Answer::lof)
      .def_readonly("changes", &Answer::changes)
      .def_readonly("cells", &Answer::cells);
  py::class_<Explanation>(module, "Explanation")
      .def_property_readonly("status", [](const Explanation& result) { return name(result.status); })
      .def_readonly("before", &Explanation::before)
      .def_readonly("lower_bound", &Explanation::lower_bound)
      .def_readonly("answers", &Explanation::answers)
      .def_readonly("fell_back", &Explanation::fell_back)
      .def_property_readonly("stop_reason", [](const Explanation& result) { return name(result.stop_reason); })
      .def_property_readonly("passes", [](const Explanation& result) { return result.work.passes; })
      .def_property_readonly("nodes", [](const Explanation& result) { return result.work.nodes; })
      .def_property_readonly("lof_queries", [](const Explanation& result) { return result.work.lof_queries; })
      .def_readonly("note", &Explanation::note);
  py::class_<Answers>(module, "Answers")
      .def_readonly("results", &Answers::results)
      .def("sentences",
           [](const Answers& all) {
             Texts lines;
             for (const Explanation& result : all.results)
               std::ranges::move(sentences(all.description, all.options, result), std::back_inserter(lines));
             return lines;
           })
      .def("text", [](const Answers& all) { return written([&](std::ostream& out) { all.write(out, Format::text); }); })
      .def("letters", &letters_of)
      .def("cautions", [](const Answers& all) { return cautions(all.description); })
      .def("set_note",
           [](Answers& all, std::size_t row, std::string note) { all.results.at(row).note = std::move(note); })
      .def("content",
           [](const Answers& all, Format format) {
             return py::bytes(written([&](std::ostream& out) { all.write(out, format); }));
           })
      .def("write", [](const Answers& all, const std::filesystem::path& path) {
        save(path, std::bind_front(&Answers::write, &all));
      });
  py::class_<FoundLevers>(module, "FoundLevers")
      .def_property_readonly("rows",
                             [](const FoundLevers& all) {
                               std::vector<Explanation> rows;
                               for (const Levers& one : all.results) rows.push_back(one.row);
                               return rows;
                             })
      .def("set_note",
           [](FoundLevers& all, std::size_t row, std::string note) { all.results.at(row).row.note = std::move(note); })
      .def("json", [](const FoundLevers& all) {
        return written([&](std::ostream& out) {
          write_levers(out, Format::json, all.description, all.options, all.rows, all.results);
        });
      });
  py::class_<SavedAnswers>(module, "SavedAnswers")
      .def(py::init(&saved_answers))
      .def_static("read", [](const std::filesystem::path& path) { return read_answers(path); })
      .def("has_rules", [](const SavedAnswers& saved,
                           const Rules& rules) { return rules_as_text(saved.rules) == rules_as_text(rules); })
      .def_readonly("options", &SavedAnswers::options);
}

Texts unread_features(const Description& description) {
  Texts names;
  for (const auto& feature : description.features) {
    if (!feature.is_read) names.push_back(feature.name);
  }
  return names;
}

bool has_fractions(const FeatureRules& rules) {
  const auto is_fraction = [](double value) { return value != std::floor(value); };
  return is_fraction(rules.step.value_or(1)) || is_fraction(rules.multiple_of.value_or(1)) ||
         std::ranges::any_of(rules.values, is_fraction);
}

void bind_explainer(py::module_& module) {
  py::class_<OtherModel>(module, "OtherModel")
      .def(py::init([](const std::string& name, const HeldModel& model, bool is_todays, const std::string& target,
                       std::optional<double> threshold, const Texts& features,
                       const std::optional<HeldModel>& original) {
        const auto role = is_todays ? OtherModel::Role::also : OtherModel::Role::robust_to;
        return OtherModel{name, model.model, role, target, threshold, features, original ? original->model : nullptr};
      }));
  py::class_<Explainer>(module, "Explainer")
      .def(py::init([](const HeldModel& model, const SharedTable& data, const Rules& rules, const Texts& features,
                       const std::optional<HeldModel>& original, const std::vector<OtherModel>& others) {
        return run_interruptibly({}, py::none(), [=](const Options& /*unused*/) {
          return Explainer(model.model, *data, rules, {features, {}}, original ? original->model : nullptr, others);
        });
      }))
      .def("explain",
           [](const Explainer& explainer, const SharedTable& rows, const Options& options, const py::object& report) {
             return Answers{
                 explainer, explainer.describe(), options, *rows,
                 run_interruptibly(options, report, [=](const Options& all) { return explainer.explain(*rows, all); })};
           })
      .def("levers",
           [](const Explainer& explainer, const SharedTable& rows, const Options& options, const py::object& report) {
             return FoundLevers{
                 explainer.describe(), options, *rows,
                 run_interruptibly(options, report, [=](const Options& all) { return explainer.levers(*rows, all); })};
           })
      .def("audit",
           [](const Explainer& explainer, const SharedTable& rows, const Texts& by, bool is_crossed,
              const Texts& reference, const Options& options, const std::optional<std::filesystem::path>& path,
              const py::object& report) {
             if (path) format_of(*path);
             const Audit audit = run_interruptibly(options, report, [=](const Options& all) {
               return explainer.audit_by(all_at_once(*rows), {by, is_crossed, reference}, all);
             });
             return reported(path, [&](std::ostream& out, Format format) {
               write_audit(out, format, explainer.describe(), options, audit);
             });
           })
      .def("check",
           [](const Explainer& explainer, const SharedTable& rows, const SavedAnswers& saved, const Options& options,
              const py::object& report) {
             const Check check = run_interruptibly(
                 options, report, [=](const Options& all) { return explainer.check(*rows, saved, all); });
             return written([&](std::ostream& out) { write_check(out, Format::json, check); });
           })
      .def("evaluate",
           [](const Explainer& explainer, const SharedTable& rows, const Options& options, const py::object& report) {
             const Evaluation one =
                 run_interruptibly(options, report, [=](const Options& all) { return explainer.evaluate(*rows, all); });
             return written([&](std::ostream& out) { write_evaluations(out, Format::json, {&one, 1}); });
           })
      .def(
          "write_mip",
          [](const Explainer& explainer, const std::filesystem::path& path, const Table& rows, const Options& options) {
            cli::write_mip(explainer, path, rows, options);
          },
          py::call_guard<py::gil_scoped_release>())
      .def("save_model", &Explainer::save_model, py::call_guard<py::gil_scoped_release>())
      .def("inspect",
           [](const Explainer& explainer, const std::string& cause) {
             Description description = explainer.describe();
             if (!cause.empty()) description.obstacle += ", as it could not be converted (" + cause + ")";
             return written([&](std::ostream& out) { write_description(out, description); });
           })
      .def("starter_rules",
           [](const Explainer& explainer, const SharedTable& data, const Options& options) {
             const Suggestions suggestions = run_interruptibly(
                 options, py::none(), [=](const Options& all) { return explainer.suggest_rules(*data, all); });
             return written([&](std::ostream& out) { write_starter_rules(out, suggestions); });
           })
      .def("describe", [](const Explainer& explainer) { return dump(description_json(explainer.describe())); })
      .def("with_rules", &Explainer::with_rules)
      .def("with_levels", &Explainer::with_levels, py::call_guard<py::gil_scoped_release>())
      .def("levels",
           [](const Explainer& explainer) {
             std::map<std::string, Texts> levels;
             for (auto& feature : explainer.describe().features) {
               if (feature.type == FeatureType::category) levels[feature.name] = std::move(feature.levels);
             }
             return levels;
           })
      .def("fallbacks",
           [](const Explainer& explainer) {
             const Description description = explainer.describe();
             Texts reasons{description.fallback};
             for (const auto& other : description.others) reasons.push_back(other.fallback);
             return reasons;
           })
      .def("warnings", [](const Explainer& explainer) { return explainer.describe().warnings; })
      .def("unread", [](const Explainer& explainer) { return unread_features(explainer.describe()); })
      .def("numbers", [](const Explainer& explainer) { return explainer.describe().numbers(); })
      .def("fractions",
           [](const Explainer& explainer) {
             const Description description = explainer.describe();
             Texts names;
             for (const auto& feature : description.features) {
               const auto rules = description.rules.features.find(feature.name);
               const bool is_ruled = rules != description.rules.features.end();
               if (feature.type == FeatureType::number || (is_ruled && has_fractions(rules->second)))
                 names.push_back(feature.name);
             }
             return names;
           })
      .def("places",
           [](const Explainer& explainer, const Texts& names) {
             const Description description = explainer.describe();
             return locate_columns(description.columns, Table(names, "rows"), unread_features(description));
           })
      .def("columns", [](const Explainer& explainer) { return explainer.describe().columns; });
}

}  // namespace

// NOLINTNEXTLINE: the macro's own code
PYBIND11_MODULE(_core, module) {
  const py::handle input_error = py::register_exception<InputError>(module, "InputError", PyExc_ValueError);
  // What the system refuses is a path that cannot be written.
  py::register_local_exception<std::system_error>(module, "OutputError",
                                                  py::make_tuple(input_error, py::handle(PyExc_RuntimeError)));
  py::module_::import("atexit").attr("register")(py::cpp_function(&wait_for_abandoned_work));
  module.attr("version") = version();
  module.attr("methods") = method_names();
  py::class_<Table, SharedTable>(module, "Table").def(py::init(&make_table));
  py::class_<HeldModel>(module, "Model")
      .def_static("load",
                  [](const std::filesystem::path& path, const Texts& classes) {
                    return run_interruptibly({}, py::none(), [=](const Options& /*unused*/) {
                      return HeldModel{load_model(path, classes)};
                    });
                  })
      .def_static("callback",
                  [](const Texts& names, const std::vector<bool>& are_text, const std::vector<bool>& take_missing,
                     const Texts& classes, ModelOutput output, py::handle predictor, bool classifies,
                     std::optional<std::pair<std::size_t, double>> cut_off) {
                    return HeldModel{
                        make_callback(names, are_text, take_missing, classes, output, predictor, classifies, cut_off)};
                  })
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
  bind_rules(module);
  bind_options(module);
  bind_results(module);
  bind_explainer(module);
  module.def("format_of", &format_of);
  module.def("write_file", [](const std::filesystem::path& path, const std::string& content) {
    write_output(path, [&](std::ostream& out) { out << content; });
  });
  module.def("main", [](const Texts& words) {
    std::vector<const char*> pointers(words.size());
    std::ranges::transform(words, pointers.begin(), [](const std::string& word) { return word.c_str(); });
    return cli::main(static_cast<int>(pointers.size()), pointers.data());
  });
}

}  // namespace elsewise::python
