// The Explainer's calls, and what Python needs to know of its features.
#include <algorithm>
#include <cmath>
#include <map>

#include "bindings.h"
#include "command.h"
#include "conversion/as_given.h"
#include "explain/variants.h"
#include "interruptible.h"
#include "report/json.h"
#include "space/features/columns.h"
#include "table/frame.h"

namespace elsewise::python {
namespace {

/// The rules in force may have to score rows, for which other threads need the interpreter.
Description described(const Explainer& explainer) {
  Description description = explainer.describe();
  description.rules_in_force = [own = std::move(description.rules_in_force)](const Options& options) {
    std::optional<py::gil_scoped_release> released;
    if (PyGILState_Check() != 0) released.emplace();
    return own(options);
  };
  return description;
}

using Folder = std::optional<std::filesystem::path>;

/// Runs some work, which is given the Certificates, or null without a folder. Warns of what they do not prove.
template <class Work>
auto with_certificates(const Explainer& explainer, const Options& options, const Folder& folder,
                       const py::object& report, const Work& work) {
  auto [result, shortfall] = run_interruptibly(options, report, [=](const Options& all) {
    const auto certificates = folder ? std::make_unique<Certificates>(explainer, all, *folder) : nullptr;
    auto found = work(all, certificates.get());
    return std::pair(std::move(found), certificates ? certificates->finish() : "");
  });
  if (!shortfall.empty()) py::module_::import("warnings").attr("warn")(shortfall, py::arg("stacklevel") = 2);
  return std::move(result);
}

template <class Result, std::vector<Result> (Explainer::*Find)(const Table&, const Options&) const>
Found<Result> found_by(const Explainer& explainer, const SharedTable& rows, const Options& options,
                       const py::object& report, const Folder& folder) {
  const auto find = [=](const Options& all, Certificates* certificates) {
    std::vector<Result> results = (explainer.*Find)(*rows, all);
    if (certificates != nullptr) certificates->add(*rows, results);
    return results;
  };
  return {explainer, described(explainer), options, *rows, with_certificates(explainer, options, folder, report, find)};
}

Texts unread_features(const Description& description) {
  Texts names;
  for (const auto& feature : description.features) {
    if (!feature.is_read) names.push_back(feature.name);
  }
  return names;
}

/// Whether set-up found no difference at all between any model and its conversion.
bool is_undisputed(const Explainer& explainer) {
  return std::ranges::all_of(prepared_of(explainer).members, [](const Member& member) {
    const ConversionReport& report = member.report;
    return report.fault.empty() && report.verdict_fault.empty() && report.missing_faults.empty() &&
           report.disputes.empty();
  });
}

bool has_fractions(const FeatureRules& rules) {
  const auto is_fraction = [](double value) { return value != std::floor(value); };
  return is_fraction(rules.step.value_or(1)) || is_fraction(rules.multiple_of.value_or(1)) ||
         std::ranges::any_of(rules.values, is_fraction);
}

}  // namespace

void bind_explainer(py::module_& module) {
  py::enum_<Reference>(module, "Reference").value("marginal", Reference::marginal).value("all", Reference::all);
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
      .def("explain", &found_by<Explanation, &Explainer::explain>)
      .def("levers", &found_by<Levers, &Explainer::levers>)
      .def(
          "reasons",
          [](const Explainer& explainer, const SharedTable& rows, const std::variant<Reference, SharedTable>& reference,
             std::optional<int> count, const Options& options, const py::object& report) {
            ReasonOptions wanted{.count = count};
            if (const auto* table = std::get_if<SharedTable>(&reference)) {
              wanted.reference = **table;
            } else {
              wanted.reference = std::get<Reference>(reference);
            }
            const auto find = [=](const Options& all) { return explainer.reasons(*rows, all, wanted); };
            return Found<Reasons>{explainer, described(explainer), options, *rows,
                                  run_interruptibly(options, report, find)};
          })
      .def("audit",
           [](const Explainer& explainer, const SharedTable& rows, const Texts& by, bool is_crossed,
              const Texts& reference, const Options& options, const std::optional<std::filesystem::path>& path,
              const py::object& report, const Folder& folder) {
             if (path) {
               format_of(*path);
               check_output(*path);
             }
             const Audit audit = with_certificates(
                 explainer, options, folder, report, [=](const Options& all, Certificates* certificates) {
                   return explainer.audit_by(all_at_once(*rows), {by, is_crossed, reference}, all, certificates);
                 });
             const auto write = [&](std::ostream& out, Format format) {
               write_audit(out, format, described(explainer), options, audit);
             };
             if (path) save(*path, write);
             return written([&](std::ostream& out) { write(out, Format::json); });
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
           [](const Explainer& explainer, const std::string& cause, const Options& options) {
             Description description = described(explainer);
             if (!cause.empty()) description.obstacle += ", as it could not be converted (" + cause + ")";
             return written([&](std::ostream& out) { write_description(out, description, options); });
           })
      .def("starter_rules",
           [](const Explainer& explainer, const Options& options) {
             return written([&](std::ostream& out) { write_starter_rules(out, described(explainer), options); });
           })
      .def("describe", [](const Explainer& explainer) { return dump(description_json(explainer.describe())); })
      .def("refuse_altered_rows",
           [](const Explainer& explainer, const SharedTable& rows, const ScoresAsGiven& ask, const py::object& report) {
             return run_interruptibly({}, report, [=](const Options& /*unused*/) {
               refuse_altered_rows(prepared_of(explainer), *rows, ask);
               return Frame::attached_to(*rows).faults;
             });
           })
      .def("is_undisputed", &is_undisputed)
      .def("with_rules", &Explainer::with_rules, py::call_guard<py::gil_scoped_release>())
      .def("with_rules_of_request", &with_rules_of_request, py::call_guard<py::gil_scoped_release>())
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
      .def(
          "places",
          [](const Explainer& explainer, const Texts& names, const std::string& source) {
            const Description description = explainer.describe();
            return locate_columns(description.columns, Table(names, source), unread_features(description));
          },
          py::arg("names"), py::arg("source") = "rows")
      .def("columns", [](const Explainer& explainer) { return explainer.describe().columns; });
}

}  // namespace elsewise::python
