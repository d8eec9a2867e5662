#include "explain/validate_options.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include "elsewise/error.h"

namespace elsewise {
namespace {

constexpr int kMostOptions = 100;
constexpr std::array<std::string_view, 8> kMethodNames{"search", "observed", "live", "mip",
                                                       "cadex",  "fimap",    "pgd",  "grace"};

void require(bool holds, std::string_view flag, double value, std::string_view allowed) {
  if (!holds) throw InputError(fmt::format("{} is {}, but must be {}", flag, value, allowed));
}

[[noreturn]] void refuse_model(std::string_view flag, std::string_view needs, Structure structure) {
  constexpr std::array kModels{"a ReLU network", "trees", "a network with smooth activations", "a callback",
                               "a combination of models or curves"};
  constexpr std::array kServing{"all methods", "search, observed, live, mip and fimap",
                                "search, observed, cadex, fimap, pgd and grace", "search, observed and fimap",
                                "search, observed and fimap"};
  const auto kind = static_cast<std::size_t>(structure);
  throw InputError(fmt::format("{} needs {}, but this model is {}, which {} serve", flag, needs, kModels.at(kind),
                               kServing.at(kind)));
}

}  // namespace

std::string_view name(Method method) { return kMethodNames.at(static_cast<std::size_t>(method)); }

Method method_named(std::string_view word) {
  const auto* found = std::ranges::find(kMethodNames, word);
  if (found == kMethodNames.end())
    throw InputError(fmt::format("--method is \"{}\", but must be one of {}", word, fmt::join(kMethodNames, ", ")));
  return static_cast<Method>(found - kMethodNames.begin());
}

void require_structure(std::string_view flag, Structure structure) {
  if (structure != Structure::pieces && structure != Structure::trees)
    refuse_model(flag, "a linear model, a ReLU network or trees", structure);
}

void validate_options(const Options& options, const Model& model) {
  const Structure structure = model.structure();
  if (options.method == Method::live) require_structure("--method live", structure);
  if (options.method == Method::mip) require_structure("--method mip", structure);
  const bool needs_gradient =
      options.method == Method::cadex || options.method == Method::pgd || options.method == Method::grace;
  if (needs_gradient && structure != Structure::pieces && structure != Structure::smooth)
    refuse_model(fmt::format("--method {}", name(options.method)), "a gradient", structure);
  if (options.prove && !model.traits().has_bounds) require_structure("--prove", structure);
  if (options.ranges && !model.traits().has_bounds) require_structure("--ranges", structure);
  const double threshold = options.threshold.value_or(0.5);
  require(threshold > 0 && threshold < 1, "--threshold", threshold, "a probability above 0 and below 1");
  const int max_changes = options.max_changes.value_or(1);
  require(max_changes >= 1, "--max-changes", max_changes, "at least 1");
  require(options.options >= 1 && options.options <= kMostOptions, "--options", options.options,
          fmt::format("from 1 to {}", kMostOptions));
  const double lof_max = options.lof.max.value_or(1);
  require(lof_max > 0 && std::isfinite(lof_max), "--lof-max", lof_max, "a finite number above 0");
  require(options.lof.neighbors >= 1, "--lof-neighbors", options.lof.neighbors, "at least 1");
  require(options.polytopes.value_or(1) >= 1, "--polytopes", options.polytopes.value_or(1), "at least 1, or all");
  require(options.gap >= 0 && options.gap < 1, "--gap", options.gap, "at least 0 and below 1");
  if (options.method == Method::live && options.lof.enabled && options.lof.norm != Norm::two) {
    throw InputError("--method live takes only --lof-norm 2; search, mip and observed take the others");
  }
  const double time_limit = options.time_limit.value_or(1);
  require(time_limit > 0, "--time-limit", time_limit, "above 0");
  require(options.threads >= 0, "--threads", options.threads, "at least 1, or 0 for all cores");
}

}  // namespace elsewise
