#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "elsewise/error.h"

namespace elsewise {

enum class Method {
  search,    ///< Local descent from many starts: fast, and nearly always the closest.
  observed,  ///< The nearest accepted row of the data.
  live,      ///< Exact within the polytopes of the nearest accepted rows of the data.
  mip,       ///< The whole mixed-integer program, for small models.
  cadex,     ///< Gradient descent along the five steepest features.
  fimap,     ///< One pass of a generator, which is trained first.
  pgd,       ///< A baseline: projected gradient descent.
  grace,     ///< A baseline: steps onto the linearised boundary within few features.
  lore,      ///< A baseline: the rules of a decision tree on a genetic sample around the row.
  relax,     ///< A baseline: an agent that learns, for each row, to change up to three features.
};

/// The method's name on the command line, and the reverse, which throws InputError.
std::string_view name(Method method);
Method method_named(std::string_view word);
std::vector<std::string_view> method_names();

enum class ModelOutput { probability, logit, value };

enum class Norm { one, two, infinity };

/// How unusual an answer may be, by its local outlier factor (LOF) among the data.
struct LofLimit {
  bool enabled = true;
  /// Without a value: 1.5, or 1.1 times the row's own factor if that is more.
  std::optional<double> max;
  int neighbors = 20;
  Norm norm = Norm::two;
};

/// What to look for, and how. The fields mirror the flags of `elsewise explain`.
struct Options {
  /// A class by name; "opposite"; or "LOW..HIGH" for a value, with the ends included and either optional. It has no
  /// default.
  std::string target;
  /// What the model's output is, where its file does not say.
  std::optional<ModelOutput> model_output;
  /// The wanted class's probability must exceed this. Without it, the model's own cut-off holds, or else
  /// the class must beat every other.
  std::optional<double> threshold;
  Method method = Method::search;
  Norm norm = Norm::one;
  /// Lets whole-number columns take fractions.
  bool continuous = false;
  /// Replaces the rules' cap on the number of changed features.
  std::optional<int> max_changes;
  /// Different answers wanted for each row.
  int options = 1;
  LofLimit lof;
  /// For `live`: how many polytopes to search. Without a value, all.
  std::optional<int> polytopes = 5;
  /// Goes on from the method's answer until it is proved within the gap, or proved not to exist.
  bool prove = false;
  /// Adds a proved interval to each changed number.
  bool ranges = false;
  /// An answer is optimal if its lower bound is within this share of its distance.
  double gap = 0.01;
  /// Seconds for each row. Without a value: 10 with `prove` or `mip`, and otherwise no limit.
  std::optional<double> time_limit;
  /// 0 means all cores. The answers do not depend on it.
  int threads = 0;
  std::uint64_t seed = 0;

  /// Called with the number of finished rows, by one thread at a time. An exception from it ends the run.
  std::function<void(std::size_t)> progress;
  /// The same for the training of `fimap`, with the share that is done.
  std::function<void(double)> training_progress;
  /// Seconds since any fixed moment, for `time_limit`; called from any thread. Empty means the steady clock.
  std::function<double()> clock;
  /// A stop that is requested on its source, from any thread, makes the call throw Interrupted soon after.
  std::stop_token interrupt{};

  /// For `mip`: starts with no answer, in place of that of `search`.
  bool cold_start = false;
  /// How notes and reports name an option.
  Spelling spelling = Spelling::flags;
  /// In place of `target`: several classes, of which any will do.
  std::vector<std::string> targets{};
};

}  // namespace elsewise
