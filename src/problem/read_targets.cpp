#include <fmt/format.h>

#include <algorithm>

#include "elsewise/error.h"
#include "numeric/norm.h"
#include "problem/target.h"
#include "table/cell.h"
#include "table/message.h"
#include "table/names.h"

namespace elsewise {
namespace {

Range interval_in(std::string_view text) {
  const std::size_t dots = text.find("..");
  const auto end = [&](std::string_view word, double open) {
    const auto value = trim(word).empty() ? std::optional(open) : parse_number(word);
    if (value) return *value;
    const bool has_comma = word.find(',') != std::string_view::npos;
    throw OptionError("`target`: in the interval \"{}\", {}", text,
                      has_comma ? "write decimals with a point" : not_a_number(word));
  };
  const Range interval{end(text.substr(0, dots), -kInfinity), end(text.substr(dots + 2), kInfinity)};
  if (interval.low > interval.high) throw OptionError("`target`: the interval \"{}\" is empty", text);
  return interval;
}

/// The user's word settles what the file leaves open, and lets a regressor stand for a classifier.
Scores kind_of(Scores stated, std::optional<ModelOutput> given, bool is_interval) {
  const bool is_open = stated == Scores::raw || stated == Scores::unknown || stated == Scores::values;
  if (given && is_open) {
    if (given == ModelOutput::value) return Scores::values;
    return given == ModelOutput::logit ? Scores::logits : Scores::probabilities;
  }
  const bool is_value = stated == Scores::logarithms;
  if (given && given != (is_value ? ModelOutput::value : ModelOutput::probability)) {
    throw OptionError("`model_output` contradicts the model, whose output is a {}", is_value ? "value" : "probability");
  }
  if (is_open && is_interval) return Scores::values;
  if (stated == Scores::unknown) {
    throw OptionError(
        R"(the file does not say what the model's output is; add `model_output="probability", "logit" or "value"`)");
  }
  return stated == Scores::raw ? Scores::logits : stated;
}

/// As Python writes it.
std::string as_literal(const std::string& name) {
  const auto value = parse_number(name);
  return value ? spell(*value) : fmt::format("\"{}\"", name);
}

/// No class is the default, since class 1 is as often "defaults" as "repays".
[[noreturn]] void ask_for_class(std::span<const std::string> classes) {
  const auto call = [&](std::size_t c) { return Message("`target={}``,` `threshold=0.9`", as_literal(classes[c])); };
  throw OptionError(
      "say with `target=...` which class is wanted: {}. For example, {} accepts class {} with a probability above 0.9, "
      "and {} does so for class {}. Without a threshold, the model's own prediction decides",
      quoted_list(classes), call(0), classes[0], call(1), classes[1]);
}

/// Nothing for "opposite".
std::optional<std::size_t> wanted_class(const std::string& target, std::span<const std::string> classes) {
  if (target.empty()) ask_for_class(classes);
  if (const auto named = find_name(target, classes)) return named;
  if (target == "opposite") {
    if (classes.size() == 2) return std::nullopt;
    throw OptionError("`target=\"opposite\"` needs two classes, but the model has {}", quoted_list(classes));
  }
  const auto place_of = [&](std::optional<double> value) {
    return static_cast<std::size_t>(std::ranges::find(classes, value, parse_number) - classes.begin());
  };
  if (const auto value = parse_number(target); value && place_of(value) < classes.size()) return place_of(value);
  throw OptionError("`target`: \"{}\" is not a class of the model, which has {}", target, quoted_list(classes));
}

Target interval_target(Scores kind, std::size_t outputs, const Options& options) {
  if (outputs > 1) throw OptionError("`target`: an interval needs one output, but the model has {}", outputs);
  if (options.threshold) throw OptionError("`threshold` is for a class; an interval sets its own ends");
  const Range interval = interval_in(options.target);
  Target target(kind, interval);
  target.set_name(options.target);
  const bool is_beyond = (kind != Scores::values && kind != Scores::probabilities && interval.high <= 0) ||
                         (kind == Scores::logits && interval.low >= 1);
  if (is_beyond || target.linear_margins().empty()) {
    throw OptionError("`target`: the interval \"{}\" holds {} output that the model can give", options.target,
                      is_beyond ? "no" : "every");
  }
  return target;
}

std::vector<Target> targets_of_scores(const Outline& outline, std::size_t outputs, const Options& options) {
  const bool is_interval =
      options.target.find("..") != std::string::npos && !find_name(options.target, outline.classes);
  const Scores kind = kind_of(outline.scores, options.model_output, is_interval);
  if (is_interval) return {interval_target(kind, outputs, options)};
  if (kind == Scores::values || kind == Scores::logarithms) {
    throw OptionError("the model gives a value, so `target=...` must be an interval: LOW..HIGH, LOW.. or ..HIGH");
  }
  const auto wanted = wanted_class(options.target, outline.classes);
  std::vector<Target> targets;
  for (std::size_t c = wanted.value_or(0); c <= wanted.value_or(1); ++c) {
    targets.push_back(options.threshold ? Target(kind, outputs, c, options.threshold)
                                        : own_target(outline, kind, outputs, c));
    targets.back().set_name(outline.classes[c]);
  }
  return targets;
}

}  // namespace

Target own_target(const Outline& outline, Scores kind, std::size_t outputs, std::size_t wanted) {
  const std::optional<CutOff> cut = outline.cut_off;
  std::optional<double> threshold;
  if (cut) threshold = cut->place == wanted ? cut->probability : 1 - cut->probability;
  Target target(kind, outputs, wanted, threshold);
  if (cut && cut->place != wanted) target.mirror(cut->probability);
  if (outline.breaks_ties && (!cut || cut->place == wanted))
    target.win_ties(cut ? 0 : wanted + 1, outline.is_confirmed);
  return target;
}

std::vector<Target> read_targets(const Outline& outline, std::size_t outputs, const Options& options) {
  std::vector<Target> targets = targets_of_scores(outline, outputs - (outline.ends_with_class ? 1 : 0), options);
  for (Target& target : targets) {
    if (outline.ends_with_class) target.expect_class(!options.threshold && !target.is_interval());
    target.move_back_through(outline.last_steps);
  }
  return targets;
}

}  // namespace elsewise
