#include "command.h"

#include <algorithm>
#include <array>
#include <exception>
#include <iostream>

#include "arguments.h"
#include "elsewise/explainer.h"
#include "elsewise/report.h"
#include "output_file.h"
#include "progress_line.h"
#include "report/terminal.h"

namespace elsewise::cli {
namespace {

constexpr int kBadInput = 2;
constexpr int kFailedCheck = 3;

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

/// Returns the exit status.
int check(const Arguments& arguments, const SavedAnswers& saved, Format format) {
  const auto model = load_model(arguments.model);
  const Table rows = read_csv(arguments.rows);
  Rules rules = arguments.rules.empty() ? saved.rules : read_rules(arguments.rules);
  rules.category_columns = saved.rules.category_columns;
  const bool as_saved = arguments.features.empty() && input_names(*model).empty();
  const Explainer explainer(model, read_csv(arguments.data), rules,
                            {as_saved ? saved.features : arguments.features, rows.columns()});
  const Check result = explainer.check(rows, saved, ProgressLine(saved.claims.size()).watching(arguments.options));
  write_output(arguments.out, [&](std::ostream& out) { write_check(out, format, result); });
  return std::ranges::all_of(result.verdicts, &Check::Verdict::passed) ? 0 : kFailedCheck;
}

void run(const Arguments& arguments, Format format) {
  const auto model = load_model(arguments.model);
  const Table rows = arguments.rows.empty() ? Table({}) : read_csv(arguments.rows);
  const Rules rules = arguments.rules.empty() ? Rules{} : read_rules(arguments.rules);
  const Explainer explainer(model, read_csv(arguments.data), rules, {arguments.features, rows.columns()});
  const Description description = explainer.describe();
  const Options& options = arguments.options;

  if (!arguments.mip.empty()) write_mip(explainer, arguments.mip, rows, options);
  if (arguments.command == Command::explain) {
    const auto results = explainer.explain(rows, ProgressLine(rows.size()).watching(options));
    write_output(arguments.out,
                 [&](std::ostream& out) { write_answers(out, format, description, options, rows, results); });
  } else if (arguments.command == Command::audit) {
    const Audit audit = explainer.audit(all_at_once(rows), arguments.by, ProgressLine(rows.size()).watching(options));
    write_output(arguments.out, [&](std::ostream& out) { write_audit(out, format, description, options, audit); });
  } else {
    const auto write = arguments.command == Command::inspect ? write_description : write_starter_rules;
    write_output(arguments.out, [&](std::ostream& out) { write(out, description); });
  }
}

/// The output's format. Whatever is wrong with an output is refused here, before the work.
Format check_outputs(const Arguments& arguments) {
  const Command command = arguments.command;
  const Format format = command == Command::rules || arguments.out.empty() ? Format::text : format_of(arguments.out);
  if (format == Format::html && command != Command::explain && command != Command::audit)
    throw InputError(arguments.out.string() + ": this command has no page; the name must end in .csv or .json");
  for (const auto& output : {arguments.out, arguments.mip}) {
    check_output(output, std::array{arguments.model, arguments.data, arguments.rows, arguments.answers});
    check_output(output, arguments.rule_sets);
  }
  if (command == Command::rules && std::filesystem::exists(arguments.out)) {
    throw InputError(arguments.out.string() + ": the file exists, and may hold rules; remove it or name another");
  }
  return format;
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
    const auto arguments = parse_arguments(count, words);
    if (!arguments) return 0;
    const Format format = check_outputs(*arguments);
    if (arguments->command == Command::check) {
      // The saved settings stand where no flag is given.
      const SavedAnswers saved = read_answers(arguments->answers);
      return check(parse_arguments(count, words, saved.options).value(), saved, format);
    }
    (arguments->command == Command::evaluate ? evaluate : run)(*arguments, format);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "elsewise: " << printable(error.what()) << '\n';
    return dynamic_cast<const InputError*>(&error) != nullptr ? kBadInput : 1;
  }
}

}  // namespace elsewise::cli
