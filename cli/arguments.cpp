#include "arguments.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <map>
#include <memory>
#include <span>

#include "elsewise/explainer.h"
#include "numeric/read_number.h"
#include "prepared/other_models.h"
#include "problem/option_words.h"
#include "table/names.h"
#include "table/system.h"

namespace elsewise::cli {
namespace {

/// An option that takes the word for a value of an enumeration, or the `usual` word, which may stand for no value.
template <class Enum, class T>
void add_choice(CLI::App& app, const std::string& flag, T& value, std::span<const std::string_view> words,
                const std::string& usual, const std::string& help) {
  std::vector<std::string> allowed{usual};
  for (const std::string_view word : words) {
    if (word != usual) allowed.emplace_back(word);
  }
  const auto take = [&value, words](const std::string& word) {
    const auto found = std::ranges::find(words, word);
    value = found == words.end() ? T{} : static_cast<Enum>(found - words.begin());
  };
  app.add_option_function<std::string>(flag, take, help)->check(CLI::IsMember(allowed))->default_str(usual);
}

/// A repeatable option that takes effect where it stands. It takes one word at a time, since in a list CLI11 would take
/// a class or a band such as [18,25] apart.
CLI::Option* add_repeatable(CLI::App& app, const std::string& flag, const std::string& help,
                            const std::function<void(const std::string&)>& take) {
  return app.add_option_function<std::string>(flag, take, help)
      ->trigger_on_parse()
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

template <class T>
T number_in(const std::string& word, std::string_view flag, std::string_view allowed) {
  if (const auto value = read_number<T>(word)) return *value;
  throw InputError(fmt::format("{} is \"{}\", but must be {}", flag, word, allowed));
}

/// Nothing for the word "all".
std::optional<int> count_in(const std::string& word, std::string_view flag) {
  return word == "all" ? std::nullopt : std::optional(number_in<int>(word, flag, "a whole number or all"));
}

void set_lof_max(LofLimit& limit, const std::string& word) {
  limit.enabled = word != "off";
  limit.max.reset();
  if (word != "off" && word != "auto") limit.max = number_in<double>(word, "--lof-max", "a number, auto or off");
}

char character_in(const std::string& word, std::string_view flag) {
  static const std::map<std::string, char> names{{"tab", '\t'},      {"\\t", '\t'},  {"comma", ','},
                                                 {"semicolon", ';'}, {"point", '.'}, {"space", ' '}};
  if (const auto named = names.find(word); named != names.end()) return named->second;
  if (word.size() != 1)
    throw InputError(
        fmt::format("{} is \"{}\", but must be one character, or a word such as tab or comma", flag, word));
  return word.front();
}

std::vector<std::string> names_in(const std::string& list, std::string_view flag) {
  if (list.empty()) throw InputError(fmt::format("{} needs names, such as a,b,c", flag));
  std::vector<std::string> names(1);
  for (const char c : list) c == ',' ? static_cast<void>(names.emplace_back()) : names.back().push_back(c);
  return names;
}

Percent percent_in(const std::string& word) {
  if (word != "number" && word != "fraction")
    throw InputError(fmt::format("--percent is \"{}\", but must be number or fraction", word));
  return word == "number" ? Percent::number : Percent::fraction;
}

/// An option whose value holds for --data and --rows, or as FILE=VALUE for the file of that one flag.
void add_format(CLI::App& app, const std::string& flag, Arguments& arguments, const std::string& help,
                void (*set)(TableFormat&, const std::string&)) {
  const auto take = [&formats = arguments.formats, set](const std::vector<std::string>& words) {
    for (const std::string& word : words) {
      const std::size_t equals = word.find('=');
      const auto one = equals == std::string::npos ? formats.end() : formats.find(word.substr(0, equals));
      if (one != formats.end()) {
        set(one->second, word.substr(equals + 1));
      } else {
        for (const char* table : {"data", "rows"}) set(formats.at(table), word);
      }
    }
  };
  app.add_option_function<std::vector<std::string>>(flag, take, help)
      ->type_name("[FILE=]TEXT")
      ->allow_extra_args(false);
}

void add_formats(CLI::App& app, Arguments& arguments) {
  add_format(
      app, "--separator", arguments, "Between the cells of --data and --rows, or as rows=tab of one file",
      [](TableFormat& format, const std::string& word) { format.separator = character_in(word, "--separator"); });
  add_format(app, "--decimal", arguments, "The decimal mark, likewise",
             [](TableFormat& format, const std::string& word) { format.decimal = character_in(word, "--decimal"); });
  add_format(app, "--encoding", arguments,
             "Such as windows-1252, likewise; also as rules= or template= (default: UTF-8)",
             [](TableFormat& format, const std::string& word) { format.encoding = word; });
  add_format(app, "--columns", arguments, "The names for a table that has no header: a,b,c; likewise",
             [](TableFormat& format, const std::string& word) { format.columns = names_in(word, "--columns"); });
  add_format(app, "--missing", arguments, "One more spelling of a missing cell, such as ?; repeatable; likewise",
             [](TableFormat& format, const std::string& word) { format.missing.push_back(word); });
  add_format(app, "--percent", arguments, "Whether 14.9% is the number 14.9 or the fraction 0.149; likewise",
             [](TableFormat& format, const std::string& word) { format.percent = percent_in(word); });
  add_format(app, "--sheet", arguments, "The sheet of a workbook that has several; likewise",
             [](TableFormat& format, const std::string& word) { format.sheet = word; });
}

void add_other_models(CLI::App& app, Arguments& arguments) {
  std::vector<OtherModel>& others = arguments.others;
  const auto add_model = [&](const std::string& flag, OtherModel::Role role, const std::string& help) {
    add_repeatable(app, flag, help, [&arguments, flag, role](const std::string& path) {
      if (path.empty()) throw InputError(fmt::format("{} needs the name of a file", flag));
      arguments.other_files.push_back(path_of(path));
      arguments.others.push_back({"", nullptr, role});
    })->type_name("FILE");
  };
  const auto add_own = [&](const std::string& flag, const std::string& help,
                           void (*set)(OtherModel&, const std::string&)) {
    add_repeatable(app, flag, help, [&others, flag, set](const std::string& word) {
      if (others.empty()) throw InputError(fmt::format("{} must follow --also-model or --robust-to", flag));
      set(others.back(), word);
    });
  };
  add_model("--also-model", OtherModel::Role::also, "Another model of today's decision; repeatable");
  add_model("--robust-to", OtherModel::Role::robust_to, "A model that may decide later; repeatable");
  add_own("--its-target", "The target of the model before this flag", [](OtherModel& other, const std::string& word) {
    if (!other.target.empty()) throw InputError("--its-target takes one class or interval, and not a set");
    other.target = word;
  });
  add_own("--its-threshold", "Its threshold", [](OtherModel& other, const std::string& word) {
    other.threshold = number_in<double>(word, "--its-threshold", "a number");
  });
  add_own("--its-features", "The columns of its matrix input: a,b,c",
          [](OtherModel& other, const std::string& word) { other.features = names_in(word, "--its-features"); });
}

CLI::App& add_command(CLI::App& app, const std::string& name, const std::string& help, Command command,
                      Arguments& arguments) {
  CLI::App& sub = *app.add_subcommand(name, help);
  sub.callback([&arguments, command] { arguments.command = command; });
  // An empty path, as from an unset shell variable, must not pass for a flag that was left out.
  const auto add_file = [&](const std::string& flag, std::filesystem::path& path, const std::string& about) {
    const auto take = [&path, flag](const std::string& word) {
      if (word.empty()) throw InputError(fmt::format("{} needs the name of a file", flag));
      path = path_of(word);
    };
    return sub.add_option_function<std::string>(flag, take, about)->type_name("FILE");
  };
  const bool explains = command != Command::inspect && command != Command::rules;
  add_file("--model", arguments.model, "ONNX, a model file, or as XGBoost, LightGBM or CatBoost saved it")->required();
  add_file("--data", arguments.data, "A table of typical rows, such as the training data")->required();
  add_file("--rows", arguments.rows, explains ? "The rows to explain" : "A table whose columns feed a matrix input")
      ->required(explains);
  if (command != Command::evaluate) add_file("--rules", arguments.rules, "TOML of what a person can do");
  sub.add_flag("--no-infer", arguments.no_infer, "Use only the stated rules, as with infer = false");
  if (command != Command::inspect) {
    const bool has_page = command == Command::explain || command == Command::audit;
    const std::string kinds = has_page ? ".csv, .json or .html" : ".csv or .json";
    add_file("--out", arguments.out,
             explains ? "A " + kinds + " file, instead of text; if installed by pip, also .parquet or .xlsx"
                      : "The file to write");
  }
  if (command == Command::explain)
    add_file("--write-mip", arguments.mip, "Also write the first row's linear model, as .lp or .mps");
  if (command == Command::inspect)
    add_file("--save-model", arguments.saved_model, "Also write the model as it was read, as a model file");
  if (command == Command::explain || command == Command::levers || command == Command::audit) {
    add_file("--certificates", arguments.certificates, "Also write each proof into this new or empty folder")
        ->type_name("FOLDER");
  }
  if (command == Command::check)
    add_file("--answers", arguments.answers, "The answers, as a table or as .json")->required();
  sub.add_option("--features", arguments.features, "The columns of a matrix input, in order: a,b,c")->delimiter(',');
  add_other_models(sub, arguments);
  add_formats(sub, arguments);
  return sub;
}

std::string unless_empty(const std::string& name) { return name.empty() ? "it needs a name" : ""; }

void add_letters(CLI::App& app, Arguments& arguments) {
  const auto add_path = [&](const std::string& flag, std::filesystem::path& path, const std::string& about) {
    return app
        .add_option_function<std::string>(
            flag, [&path](const std::string& word) { path = path_of(word); }, about)
        ->check(unless_empty);
  };
  CLI::Option* letters =
      add_path("--letters", arguments.letters, "Also write a letter for each row into this new or empty folder")
          ->type_name("FOLDER");
  CLI::Option* own =
      add_path("--template", arguments.letter_template, "The letters' wording in Mustache, as .txt or .html")
          ->type_name("FILE")
          ->needs(letters);
  app.add_flag_callback(
         "--html-letters", [&arguments] { arguments.letter_format = Format::html; },
         "Letters as printable HTML, instead of text")
      ->needs(letters)
      ->excludes(own);
  app.add_option("--id", arguments.id,
                 "The column that names a letter, or a row on a page (default: id, if there is one)")
      ->check(unless_empty);
  app.add_option("--language", arguments.language, "Of the letters: en, es or de")
      ->capture_default_str()
      ->needs(letters);
  app.add_option("--sender", arguments.sender, "Your name and address, on one line or several")
      ->check(unless_empty)
      ->needs(letters);
  app.add_option_function<std::string>(
         "--date", [&arguments](const std::string& day) { arguments.date = day; },
         "Of the letters, as 2027-01-31 (default: today)")
      ->needs(letters);
}

void add_groups(CLI::App& app, Groups& groups) {
  const auto add_each = [&](const std::string& flag, std::vector<std::string>& words, const std::string& about) {
    return add_repeatable(app, flag, about, [&words](const std::string& word) { words.push_back(word); });
  };
  add_each("--by", groups.columns, "A column of the rows whose values are the groups; repeatable")
      ->check([](const std::string& name) { return std::string(name.empty() ? "it needs the name of a column" : ""); });
  app.add_flag("--cross", groups.is_crossed, "Make a group of each combination of those columns' values");
  add_each("--reference", groups.reference, "The group to compare approvals with; one value for each --by, in order");
}

void add_target_options(CLI::App& app, Options& options) {
  const auto take = [&options, words = std::make_shared<std::vector<std::string>>()](const std::string& word) {
    words->push_back(word);
    options.target = words->size() == 1 ? word : "";
    options.targets = words->size() == 1 ? std::vector<std::string>() : *words;
  };
  add_repeatable(app, "--target", "The wanted class, repeatable for any of several; opposite; or LOW..HIGH for a value",
                 take);
  add_choice<ModelOutput>(app, "--model-output", options.model_output, kOutputWords, "auto",
                          "What the output is, where the file does not say");
}

/// What makes an answer valid, and how far it is.
void add_problem_options(CLI::App& app, Options& options) {
  add_target_options(app, options);
  app.add_option("--threshold", options.threshold, "The probability that the wanted class must exceed");
  add_choice<Norm>(app, "--norm", options.norm, kNormWords, "1", "How changes add up to a distance");
  app.add_flag("--continuous", options.continuous, "Let whole-number columns take fractions");
  app.add_option("--max-changes", options.max_changes, "The most features that an answer may change");
  app.add_option_function<std::string>(
         "--lof-max", [&](const std::string& word) { set_lof_max(options.lof, word); },
         "The largest local outlier factor of an answer: a number, auto or off")
      ->default_str("auto");
  app.add_option("--lof-neighbors", options.lof.neighbors, "Neighbours in the LOF")->capture_default_str();
  add_choice<Norm>(app, "--lof-norm", options.lof.norm, kNormWords, "2", "The LOF's metric");
  app.add_option("--threads", options.threads, "Threads (default: all cores)");
}

void add_reason_options(CLI::App& app, Arguments& arguments) {
  Options& options = arguments.options;
  add_target_options(app, options);
  app.add_option("--threshold", options.threshold, "The probability that the wanted class must exceed");
  app.add_option("--reference", arguments.reference,
                 "The rows to compare with: marginal (those just accepted), all, or a table's file")
      ->check(unless_empty)
      ->capture_default_str();
  const auto take_count = [&](const std::string& word) { arguments.count = count_in(word, "--count"); };
  app.add_option_function<std::string>("--count", take_count, "The most reasons of a row: a number or all")
      ->default_str("4");
  app.add_option("--threads", options.threads, "Threads (default: all cores)");
  app.add_option("--seed", options.seed, "Seed of the sampling, for networks")->capture_default_str();
}

void add_effort_options(CLI::App& app, Options& options, std::string_view default_time) {
  app.add_option("--gap", options.gap, "The share of its distance within which an answer is optimal")
      ->capture_default_str();
  app.add_option("--time-limit", options.time_limit, fmt::format("Seconds for each row (default: {})", default_time));
  app.add_option("--seed", options.seed, "Seed of the random probes, and of training")->capture_default_str();
}

void add_options(CLI::App& app, Options& options) {
  add_problem_options(app, options);
  app.add_option("--options", options.options, "Different answers for each row")->capture_default_str();
  const auto take_polytopes = [&](const std::string& word) { options.polytopes = count_in(word, "--polytopes"); };
  app.add_option_function<std::string>("--polytopes", take_polytopes, "Polytopes that live searches: a number or all")
      ->default_str("5");
  app.add_flag("--cold-start", options.cold_start, "Start mip with no answer, in place of that of search");
  app.add_flag("--prove", options.prove, "Go on until the answer is proved closest, or proved not to exist");
  app.add_flag("--ranges", options.ranges, "Add a proved interval for each changed number");
  add_effort_options(app, options, "10 with --prove or mip, otherwise none");
}

}  // namespace

std::optional<Arguments> parse_arguments(int count, const char* const* words, const Converters& converters,
                                         const Options& defaults) {
  Arguments arguments;
  arguments.options = defaults;
  CLI::App app("Finds the smallest realistic change that a model accepts.", "elsewise");
  app.set_version_flag("--version", fmt::format("elsewise {}", version()));
  app.require_subcommand(1);
  app.footer("Certificates have a checker of their own: python -m elsewise.verify FOLDER");
  const std::string methods = fmt::format("{}", fmt::join(method_names(), ", "));
  CLI::App& explain = add_command(app, "explain", "Find answers for rejected rows", Command::explain, arguments);
  CLI::App& audit = add_command(app, "audit", "Sum up who has a way out, and at what cost", Command::audit, arguments);
  add_letters(explain, arguments);
  add_groups(audit, arguments.groups);
  const auto take_method = [&](const std::string& word) { arguments.options.method = method_named(word); };
  for (CLI::App* command : {&explain, &audit}) {
    command->add_option_function<std::string>("--method", take_method, methods)->default_str("search");
    add_options(*command, arguments.options);
  }
  CLI::App& levers =
      add_command(app, "levers", "Find the least change of each feature alone", Command::levers, arguments);
  add_problem_options(levers, arguments.options);
  add_effort_options(levers, arguments.options, "10 for each feature");
  add_reason_options(
      add_command(app, "reasons", "Give the principal reasons for each rejection", Command::reasons, arguments),
      arguments);
  CLI::App& check =
      add_command(app, "check", "Test saved answers again, and try to refute their claims", Command::check, arguments);
  add_problem_options(check, arguments.options);
  check.add_option_function<std::string>("--method", take_method, "The method that made a .csv file's answers")
      ->default_str("search");
  check.add_flag("--prove", arguments.options.prove, "Search each claim until it is refuted or proved again");
  add_effort_options(check, arguments.options, "10 with --prove, otherwise none");

  CLI::App& evaluate =
      add_command(app, "evaluate", "Compare methods and rules in one table", Command::evaluate, arguments);
  const auto take_methods = [&](const std::vector<std::string>& names) {
    for (const auto& word : names) arguments.methods.push_back(method_named(word));
  };
  evaluate
      .add_option_function<std::vector<std::string>>("--methods,--method", take_methods,
                                                     fmt::format("A list a,b,c of {}", methods))
      ->delimiter(',')
      ->default_str("search");
  const auto take_rules = [&](const std::vector<std::string>& paths) {
    for (const auto& path : paths) {
      if (path.empty()) throw InputError("--rules needs the name of a file, or none");
      arguments.rule_sets.push_back(path_of(path == "none" ? "" : path));
    }
  };
  evaluate
      .add_option_function<std::vector<std::string>>("--rules", take_rules,
                                                     "Rules files to compare; none stands for no rules")
      ->type_name("FILE");
  add_options(evaluate, arguments.options);

  add_target_options(
      add_command(app, "inspect", "Show what was understood of the model, data and rules", Command::inspect, arguments),
      arguments.options);
  add_target_options(
      add_command(app, "rules", "Write the inferred rules as a file to review", Command::rules, arguments),
      arguments.options);
  try {
    app.parse(count, words);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{}; see --help", error.what()));
  }
  if (!arguments.id.empty() && arguments.letters.empty() && folded(utf8(arguments.out.extension())) != ".html")
    throw InputError("--id requires --letters, or --out with a .html file; see --help");
  const std::vector<std::string> names = names_of_files(arguments.other_files);
  for (std::size_t other = 0; other < names.size(); ++other) arguments.others[other].name = names[other];
  if (arguments.methods.empty()) arguments.methods.push_back(Method::search);
  if (arguments.rule_sets.empty()) arguments.rule_sets.push_back(arguments.rules);
  for (auto& [flag, format] : arguments.formats) format.convert = converters.reader;
  if (converters.writer && !arguments.out.empty() && arguments.command != Command::rules)
    arguments.rewrite_out = converters.writer(arguments.out, arguments.rows, arguments.formats.at("rows").sheet);
  return arguments;
}

}  // namespace elsewise::cli
