#include "command.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <exception>
#include <iostream>
#include <set>
#include <system_error>

#include "arguments.h"
#include "elsewise/explainer.h"
#include "elsewise/report.h"
#include "explain/validate_options.h"
#include "inputs.h"
#include "letter_folder.h"
#include "progress_line.h"
#include "report/answer_readers.h"
#include "report/cautions.h"
#include "report/page_details.h"
#include "report/terminal.h"
#include "table/cell.h"
#include "table/message.h"
#include "table/output.h"
#include "table/system.h"

namespace elsewise::cli {
namespace {

constexpr int kBadInput = 2;
constexpr int kFailedCheck = 3;

/// Writes to --out, or else to standard output. Starter rules replace no file, which may hold someone's edits.
void write_result(const Arguments& arguments, const std::function<void(std::ostream&)>& write) {
  if (!arguments.out.empty())
    return write_output(arguments.out, write,
                        arguments.command == Command::rules ? OlderFile::keep : OlderFile::replace,
                        arguments.rewrite_out);
  write(std::cout);
  if (!std::cout.flush()) throw std::system_error(errno, std::generic_category(), "standard output: cannot be written");
}

void warn(std::string_view warning) { std::cerr << "elsewise: warning: " << printable(warning) << '\n'; }

/// Says each warning once, however many files of rules give it.
void warn_of_rules(std::span<const Explainer> explainers) {
  std::set<std::string> said;
  for (const Explainer& explainer : explainers) {
    for (const std::string& warning : explainer.describe().warnings) {
      if (said.insert(warning).second) warn(warning);
    }
  }
}

void evaluate(const Arguments& arguments, Format format) {
  const Inputs inputs(arguments);
  const Table rows = inputs.rows();
  // Every file and method is checked before the first long run.
  std::vector<Explainer> explainers;
  Options options = arguments.options;
  for (const auto& path : arguments.rule_sets) {
    Rules rules = inputs.rules(path);
    if (path.empty()) rules.source = "none";
    explainers.push_back(inputs.explainer(rules, {arguments.features, rows.columns()}));
  }
  for (const Method method : arguments.methods) {
    options.method = method;
    validate_options(options, inputs.model());
  }
  warn_of_rules(explainers);
  std::vector<Evaluation> evaluations;
  for (const Method method : arguments.methods) {
    options.method = method;
    for (const Explainer& explainer : explainers)
      evaluations.push_back(explainer.evaluate(rows, ProgressLine(rows.size()).watching(options)));
  }
  write_result(arguments, [&](std::ostream& out) { write_evaluations(out, format, evaluations); });
}

/// Answers that were edited by hand may spell their cells as the rows do.
TableFormat answers_format(const Arguments& arguments) {
  const TableFormat& rows = arguments.formats.at("rows");
  TableFormat format = arguments.formats.at("answers");
  if (!format.percent) format.percent = rows.percent;
  // In answers a number is always that number: 0 may be a row's, a distance, or a value that was asked for.
  for (const std::string& text : rows.missing) {
    if (!parse_number(text)) format.missing.push_back(text);
  }
  return format;
}

/// Returns the exit status.
int check(const Arguments& arguments, const SavedAnswers& saved, Format format) {
  const Inputs inputs(arguments);
  const Table rows = inputs.rows();
  Rules rules = arguments.rules.empty() ? saved.rules : inputs.rules(arguments.rules);
  rules.category_columns = saved.rules.category_columns;
  // This only spares the work of inferring what the check would not use.
  if (!rules.infer) rules.infer = saved.rules.infer;
  const bool as_saved = arguments.features.empty() && inputs.takes_matrix();
  const Explainer explainer = inputs.explainer(rules, {as_saved ? saved.features : arguments.features, rows.columns()});
  warn_of_rules({&explainer, 1});
  const Check result = explainer.check(rows, saved, ProgressLine(saved.lines).watching(arguments.options));
  write_result(arguments, [&](std::ostream& out) { write_check(out, format, result); });
  if (format == Format::csv && !result.changed.empty())
    warn(fmt::format("not as they were when the answers were saved: {}", fmt::join(result.changed, ", ")));
  if (format == Format::csv && !result.claims.outdated.empty())
    warn(fmt::format("outdated claims, which only text and JSON list: {}", result.claims.outdated.size()));
  if (std::ranges::all_of(result.verdicts, &Check::Verdict::passed)) return 0;
  if (!saved.inferred && !arguments.no_infer && rules.infer != false && arguments.options.method == Method::search)
    warn(
        "a table keeps no settings, so the rules were inferred as for `search`; "
        "give --method or --no-infer if the answers were made with it");
  return kFailedCheck;
}

/// Null without --certificates.
std::unique_ptr<Certificates> start_certificates(const Explainer& explainer, const Arguments& arguments) {
  if (arguments.certificates.empty()) return nullptr;
  return std::make_unique<Certificates>(explainer, arguments.options, arguments.certificates);
}

void finish(const std::unique_ptr<Certificates>& certificates) {
  const std::string shortfall = certificates ? certificates->finish() : "";
  if (!shortfall.empty()) warn(shortfall);
}

/// Each batch is written before the next is read.
void explain(const Explainer& explainer, const CsvStream& rows, const Arguments& arguments, Format format) {
  const auto certificates = start_certificates(explainer, arguments);
  std::optional<LetterFolder> letters;
  if (!arguments.letters.empty()) {
    letters.emplace(arguments, explainer, rows);
    if (arguments.sender.empty() && arguments.letter_template.empty())
      warn("the letters name no sender; give --sender, or print them on your letterhead");
    for (const std::string& caution : cautions(explainer.describe(), arguments.options)) warn(caution);
  }
  ProgressLine progress(rows.rows);
  write_result(arguments, [&](std::ostream& out) {
    const auto writer =
        AnswerWriter::make(out, format, explainer.describe(), arguments.options, rows.columns, arguments.id);
    std::optional<Table> batch = rows.batches();
    if (batch && !arguments.mip.empty()) write_mip(explainer, arguments.mip, *batch, arguments.options);
    for (; batch; batch = rows.batches()) {
      const auto results = explainer.explain(*batch, progress.watching(arguments.options));
      if (arguments.out.empty()) progress.erase();
      std::vector<RowDetails> details;
      if (format == Format::html) details = details_with_reasons(explainer, *batch, arguments.options);
      writer->write(*batch, results, details);
      if (!out.flush()) return;
      if (letters) letters->write(*batch, results);
      if (certificates) certificates->add(*batch, results);
    }
    writer->finish();
  });
  if (letters) letters->finish();
  finish(certificates);
}

/// The commands that take all the rows at once, and give some lines for each.
void list_for_each_row(const Arguments& arguments, Format format) {
  const Inputs inputs(arguments);
  const Table rows = inputs.rows();
  const Explainer explainer = inputs.explainer(inputs.rules(arguments.rules), {arguments.features, rows.columns()});
  warn_of_rules({&explainer, 1});
  const auto write_all = [&](const auto& write, const auto& found) {
    write_result(arguments,
                 [&](std::ostream& out) { write(out, format, explainer.describe(), arguments.options, rows, found); });
  };
  if (arguments.command == Command::levers) {
    const auto certificates = start_certificates(explainer, arguments);
    const auto levers = explainer.levers(rows, ProgressLine(rows.size()).watching(arguments.options));
    if (certificates) certificates->add(rows, levers);
    write_all(write_levers, levers);
    finish(certificates);
  } else {
    const auto reasons = explainer.reasons(rows, ProgressLine(rows.size()).watching(arguments.options),
                                           {inputs.reference(), arguments.count});
    write_all(write_reasons, reasons);
  }
}

void run(const Arguments& arguments, Format format) {
  if (arguments.command == Command::levers || arguments.command == Command::reasons)
    return list_for_each_row(arguments, format);
  Inputs inputs(arguments);
  CsvStream rows = inputs.stream_rows();
  const Rules rules = inputs.rules(arguments.rules);
  const Explainer explainer = std::move(inputs).explainer(rules, {arguments.features, rows.columns});
  warn_of_rules({&explainer, 1});
  if (!arguments.saved_model.empty()) explainer.save_model(arguments.saved_model);
  if (arguments.command == Command::explain) return explain(explainer, rows, arguments, format);
  const Description description = explainer.describe();
  if (arguments.command == Command::audit) {
    const auto certificates = start_certificates(explainer, arguments);
    const Audit audit = explainer.audit_by(rows.batches, arguments.groups,
                                           ProgressLine(rows.rows).watching(arguments.options), certificates.get());
    write_result(arguments,
                 [&](std::ostream& out) { write_audit(out, format, description, arguments.options, audit); });
    finish(certificates);
  } else {
    const auto write = arguments.command == Command::rules ? write_starter_rules : write_description;
    write_result(arguments, [&](std::ostream& out) { write(out, description, arguments.options); });
  }
}

MipFormat mip_format(const std::filesystem::path& path) {
  if (path.extension() == ".lp") return MipFormat::lp;
  if (path.extension() == ".mps") return MipFormat::mps;
  throw OptionError("`write_mip`: the name must end in .lp or .mps");
}

/// The folder of a flag, if it is given, holds no other output.
void check_folder(const Arguments& arguments, std::string_view flag, const std::filesystem::path& folder,
                  const std::filesystem::path& other_folder) {
  if (folder.empty()) return;
  check_output_folder(folder);
  const auto as_folder = [](const std::filesystem::path& path) { return utf8(weakly_canonical(absolute(path)) / ""); };
  for (const std::filesystem::path& output : {arguments.out, arguments.mip, other_folder}) {
    if (output.empty() || !as_folder(output).starts_with(as_folder(folder))) continue;
    throw InputError(fmt::format("{}: the folder of {} holds only {}; put this {} elsewhere", utf8(output), flag,
                                 flag.substr(2), output == other_folder ? "folder" : "file"));
  }
}

/// The output's format. Whatever is wrong with an output is refused here, before the work.
Format check_outputs(const Arguments& arguments) {
  const Command command = arguments.command;
  Format format = Format::text;
  if (command != Command::rules && !arguments.out.empty())
    format = arguments.rewrite_out ? Format::csv : format_of(arguments.out);
  if (format == Format::html && command != Command::explain && command != Command::audit)
    throw InputError(utf8(arguments.out) + ": this command has no page; the name must end in .csv or .json");
  if (!arguments.mip.empty()) mip_format(arguments.mip);
  for (const auto& output : {arguments.out, arguments.mip, arguments.saved_model}) {
    if (output.empty()) continue;
    check_output(output, std::array{arguments.model, arguments.data, arguments.rows, arguments.answers,
                                    arguments.letter_template, path_of(arguments.reference)});
    check_output(output, arguments.rule_sets);
    check_output(output, arguments.other_files);
  }
  check_folder(arguments, "--letters", arguments.letters, arguments.certificates);
  check_folder(arguments, "--certificates", arguments.certificates, arguments.letters);
  if (command == Command::rules && std::filesystem::exists(arguments.out)) {
    throw InputError(utf8(arguments.out) + ": the file exists, and may hold rules; remove it or name another");
  }
  return format;
}

}  // namespace

void write_mip(const Explainer& explainer, const std::filesystem::path& path, const Table& rows,
               const Options& options) {
  const MipFormat format = mip_format(path);
  write_output(path, [&](std::ostream& out) { explainer.write_mip(out, format, rows, options); });
}

int main(int count, const char* const* words, const Converters& converters) {
  remove_drafts_on_signals();
  try {
    const auto arguments = parse_arguments(count, words, converters);
    if (!arguments) return 0;
    const Format format = check_outputs(*arguments);
    if (arguments->command == Command::check) {
      // The saved settings stand where no flag is given.
      const SavedAnswers saved = read_any_answers(arguments->answers, answers_format(*arguments));
      return check(parse_arguments(count, words, converters, saved.options).value(), saved, format);
    }
    (arguments->command == Command::evaluate ? evaluate : run)(*arguments, format);
    return 0;
  } catch (const std::bad_alloc&) {
    std::cerr << "elsewise: out of memory\n";
    return 1;
  } catch (const std::exception& error) {
    std::cerr << "elsewise: " << printable(error.what()) << '\n';
    return dynamic_cast<const InputError*>(&error) != nullptr ? kBadInput : 1;
  }
}

}  // namespace elsewise::cli
