#include "command.h"

#include <array>
#include <exception>
#include <iostream>

#include "arguments.h"
#include "elsewise/explainer.h"
#include "elsewise/report.h"
#include "output_file.h"
#include "progress_line.h"

namespace elsewise::cli {
namespace {

void evaluate(const Arguments& arguments, Format format) {
  const auto model = load_model(arguments.model);
  const Table rows = read_csv(arguments.rows);
  const Table data = read_csv(arguments.data);
  // Every file and method is checked before the first long run.
  std::vector<Explainer> explainers;
  Rules none;
  none.source = "none";
  Options options = arguments.options;
  for (const auto& path : arguments.rule_sets) {
    explainers.emplace_back(model, data, path.empty() ? none : read_rules(path),
                            MatrixColumns{arguments.features, rows.columns()});
  }
  for (const Method method : arguments.methods) {
    options.method = method == Method::fimap ? Method::search : method;
    static_cast<void>(explainers.front().explain(Table(rows.columns()), options));
  }
  std::vector<Evaluation> evaluations;
  for (const Method method : arguments.methods) {
    options.method = method;
    for (const Explainer& explainer : explainers)
      evaluations.push_back(explainer.evaluate(rows, ProgressLine(rows.size()).watching(options)));
  }
  write_output(arguments.out, [&](std::ostream& out) { write_evaluations(out, format, evaluations); });
}

void run(const Arguments& arguments) {
  const bool explains = arguments.command == Command::explain;
  const bool evaluates = arguments.command == Command::evaluate;
  const Format format = (explains || evaluates) && !arguments.out.empty() ? format_of(arguments.out) : Format::text;
  for (const auto& output : {arguments.out, arguments.mip}) {
    check_output(output, std::array{arguments.model, arguments.data, arguments.rows});
    check_output(output, arguments.rule_sets);
  }
  if (arguments.command == Command::rules && std::filesystem::exists(arguments.out)) {
    throw InputError(arguments.out.string() + ": the file exists, and may hold rules; remove it or name another");
  }
  if (evaluates) return evaluate(arguments, format);

  const auto model = load_model(arguments.model);
  const Table rows = arguments.rows.empty() ? Table({}) : read_csv(arguments.rows);
  const Rules rules = arguments.rules.empty() ? Rules{} : read_rules(arguments.rules);
  const Explainer explainer(model, read_csv(arguments.data), rules, {arguments.features, rows.columns()});

  if (!arguments.mip.empty()) write_mip(explainer, arguments.mip, rows, arguments.options);
  if (explains) {
    const auto results = explainer.explain(rows, ProgressLine(rows.size()).watching(arguments.options));
    const auto ranged = arguments.options.ranges ? explainer.describe().numbers() : std::vector<std::string>();
    write_output(arguments.out, [&](std::ostream& out) { write_answers(out, format, rows, results, ranged); });
  } else {
    const auto write = arguments.command == Command::inspect ? write_description : write_starter_rules;
    write_output(arguments.out, [&](std::ostream& out) { write(out, explainer.describe()); });
  }
}

}  // namespace

void write_mip(const Explainer& explainer, const std::filesystem::path& path, const Table& rows,
               const Options& options) {
  const auto extension = path.extension();
  if (extension != ".lp" && extension != ".mps") throw InputError("--write-mip: the name must end in .lp or .mps");
  write_output(path, [&](std::ostream& out) {
    explainer.write_mip(out, extension == ".lp" ? MipFormat::lp : MipFormat::mps, rows, options);
  });
}

int main(int count, const char* const* words) {
  try {
    if (const auto arguments = parse_arguments(count, words)) run(*arguments);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "elsewise: " << printable(error.what()) << '\n';
    return dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 1;
  }
}

}  // namespace elsewise::cli
