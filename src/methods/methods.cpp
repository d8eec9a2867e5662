#include "methods/methods.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "elsewise/error.h"
#include "methods/papers/gradient/cadex.h"
#include "methods/papers/gradient/grace.h"
#include "methods/papers/gradient/pgd.h"
#include "methods/papers/live/live.h"
#include "methods/papers/lore/lore.h"
#include "methods/papers/mip/mip.h"
#include "methods/papers/relax/relax.h"
#include "methods/search/callback_search.h"
#include "methods/search/observed.h"
#include "methods/search/search.h"
#include "space/rules/compile.h"
#include "table/message.h"

namespace elsewise {
namespace {

/// What a method or a flag needs of a model.
struct ModelNeed {
  std::string_view words;
  bool (*is_met)(const Model&);
};

constexpr ModelNeed kNeedsScores{"scores", [](const Model& /*model*/) { return true; }};
constexpr ModelNeed kNeedsPieces{
    "a linear model, a ReLU network or trees",
    [](const Model& model) { return model.structure() == Structure::pieces || model.structure() == Structure::trees; }};
constexpr ModelNeed kNeedsGradient{"a gradient", [](const Model& model) {
                                     return model.structure() == Structure::pieces ||
                                            model.structure() == Structure::smooth;
                                   }};
constexpr ModelNeed kNeedsBounds{"a linear model, trees, or a network without layer normalisation",
                                 [](const Model& model) { return model.traits().has_bounds; }};

// The part comes from the Problem, since a row with missing cells has a model of its own.
const AttachedNetwork& lone_network(const Problem& problem) {
  return *problem.decision().model.lone<AttachedNetwork>();
}

PiecewiseLinear lone_pieces(const Problem& problem) {
  if (const auto* trees = problem.decision().model.lone<AttachedTrees>()) return trees;
  return &lone_network(problem);
}

template <Proposal (*kPropose)(Problem&)>
Proposer make_plain(const MethodSetup& /*setup*/) {
  return [](Problem& problem, std::size_t /*earlier*/) { return kPropose(problem); };
}

Proposer make_live(const MethodSetup& setup) {
  return [polytopes = setup.options.polytopes](Problem& problem, std::size_t /*earlier*/) {
    return live(problem, lone_pieces(problem), polytopes);
  };
}

Proposer make_mip(const MethodSetup& setup) {
  return [&options = setup.options](Problem& problem, std::size_t /*earlier*/) {
    return mip(problem, lone_pieces(problem), options.gap,
               (options.cold_start ? Proposal{} : search(problem)).candidates);
  };
}

Proposer make_cadex(const MethodSetup& /*setup*/) {
  return [](Problem& problem, std::size_t earlier) { return cadex(problem, lone_network(problem), earlier); };
}

Proposer make_fimap(const MethodSetup& setup) {
  // The generator knows the ends and levels that the rules allow. Grids, caps and links are applied after it.
  const auto domain_of = [&](const Point& row) -> std::optional<Domain> {
    Options loose;
    loose.continuous = true;
    auto domain = compile(setup.rulebook, setup.decision.space, row, {}, loose);
    if (auto* some = std::get_if<Domain>(&domain)) return std::move(*some);
    return std::nullopt;
  };
  const Options& options = setup.options;
  const std::string key = fmt::format("{} {}", options.seed, key_of(setup.decision.target.name(), options));
  const Fimap& fimap = setup.cache.fimaps.get(
      key, setup.decision, {domain_of, options.seed, options.training_progress, StopToken(options.interrupt)});
  return [&fimap](Problem& problem, std::size_t /*earlier*/) { return fimap.propose(problem); };
}

Proposer make_pgd(const MethodSetup& /*setup*/) {
  return [](Problem& problem, std::size_t /*earlier*/) { return pgd(problem, lone_network(problem)); };
}

Proposer make_grace(const MethodSetup& setup) {
  return [redundancy = Redundancy(setup.decision.space, setup.decision.data)](
             Problem& problem, std::size_t /*earlier*/) { return grace(problem, lone_network(problem), redundancy); };
}

Proposer make_relax(const MethodSetup& setup) {
  return [relax = Relax(setup.decision.space, setup.decision.data)](Problem& problem, std::size_t /*earlier*/) {
    return relax.propose(problem);
  };
}

/// The rules that a method serves. Each kind includes those before it.
enum class RulesServed {
  linear,      ///< It writes every rule and cost as linear rows.
  conditions,  ///< Also percentiles and conditions, to which its points are fitted.
  formulas,    ///< Also derived columns that the model reads, since it asks the Problem for its scores.
  all,         ///< Also `digits`, `overshoot` and `fill`.
};

struct MethodEntry {
  std::string_view name;
  ModelNeed need;
  Proposer (*make)(const MethodSetup&);
  bool proves = false;
  bool needs_class = false;
  bool serves_sets = true;  ///< Of classes. One that takes the margin to be concave does not.
  bool needs_euclidean_lof = false;
  RulesServed rules = RulesServed::formulas;
  bool serves_several = false;  ///< Models.
};

/// In the order of Method.
constexpr std::array<MethodEntry, 10> kMethodTable{{
    {.name = "search",
     .need = kNeedsScores,
     .make = make_plain<default_search>,
     .rules = RulesServed::all,
     .serves_several = true},
    {.name = "observed",
     .need = kNeedsScores,
     .make = make_plain<observed>,
     .rules = RulesServed::all,
     .serves_several = true},
    {.name = "live",
     .need = kNeedsPieces,
     .make = make_live,
     .serves_sets = false,
     .needs_euclidean_lof = true,
     .rules = RulesServed::linear},
    {.name = "mip",
     .need = kNeedsPieces,
     .make = make_mip,
     .proves = true,
     .serves_sets = false,
     .rules = RulesServed::linear},
    {.name = "cadex", .need = kNeedsGradient, .make = make_cadex, .rules = RulesServed::conditions},
    {.name = "fimap", .need = kNeedsScores, .make = make_fimap, .rules = RulesServed::conditions},
    {.name = "pgd", .need = kNeedsGradient, .make = make_pgd, .needs_class = true, .rules = RulesServed::conditions},
    {.name = "grace", .need = kNeedsGradient, .make = make_grace, .rules = RulesServed::conditions},
    {.name = "lore", .need = kNeedsScores, .make = make_plain<lore>},
    {.name = "relax", .need = kNeedsScores, .make = make_relax},
}};

const MethodEntry& table_entry(Method method) { return kMethodTable.at(static_cast<std::size_t>(method)); }

/// "a, b and c"
std::string methods_that(const std::function<bool(const MethodEntry&)>& fit) {
  std::vector<std::string_view> names;
  for (const MethodEntry& method : kMethodTable) {
    if (fit(method)) names.push_back(method.name);
  }
  return fmt::format("{} and {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back());
}

void require_need(const Message& option, const ModelNeed& need, const Model& model) {
  if (need.is_met(model)) return;
  // In the order of Structure.
  constexpr std::array kKinds{"a ReLU network", "trees", "a network with smooth activations", "a callback",
                              "a combination of models or curves"};
  throw OptionError("{} needs {}, but this model is {}, which {} serve", option, need.words,
                    kKinds.at(static_cast<std::size_t>(model.structure())),
                    methods_that([&](const MethodEntry& other) { return other.need.is_met(model); }));
}

/// A rule that asks most of a method, and what it asks.
std::pair<std::string, RulesServed> hardest_rule(const Rulebook& book, const Space& space) {
  if (book.overshoot > 0) return {"overshoot", RulesServed::all};
  for (std::size_t f = 0; f < space.size(); ++f) {
    if (book.features[f].rules.digits || may_fill(book, space, f))
      return {fmt::format("features.{}.{}", space.name(f), book.features[f].rules.digits ? "digits" : "fill"),
              RulesServed::all};
  }
  for (const auto& derived : book.derived) {
    if (space.is_read(derived.number)) return {"derived." + space.name(derived.number), RulesServed::formulas};
  }
  if (!book.derived.empty()) return {"derived." + space.name(book.derived.front().number), RulesServed::conditions};
  if (!book.conditions.empty()) return {book.conditions.front().name, RulesServed::conditions};
  if (book.scale == Scale::percentile) return {R"(scale = "percentile")", RulesServed::conditions};
  return {"", RulesServed::linear};
}

void require_rules(const Message& option, RulesServed served, const Rulebook& book, const Space& space) {
  const auto hardest = hardest_rule(book, space);
  if (hardest.second <= served) return;
  throw OptionError("{} cannot serve {}; {} can", option, hardest.first,
                    methods_that([&](const MethodEntry& other) { return hardest.second <= other.rules; }));
}

}  // namespace

std::string_view name(Method method) { return table_entry(method).name; }

std::vector<std::string_view> method_names() {
  std::vector<std::string_view> names(kMethodTable.size());
  std::ranges::transform(kMethodTable, names.begin(), &MethodEntry::name);
  return names;
}

Method method_named(std::string_view word) {
  const auto* found = std::ranges::find(kMethodTable, word, &MethodEntry::name);
  if (found == kMethodTable.end())
    throw OptionError("`method` is \"{}\", but must be one of {}", word, fmt::join(method_names(), ", "));
  return static_cast<Method>(found - kMethodTable.begin());
}

bool serves(Method method, const Model& model) { return table_entry(method).need.is_met(model); }

bool serves_conditions(Method method) { return table_entry(method).rules >= RulesServed::conditions; }

bool serves_formulas(Method method) { return table_entry(method).rules >= RulesServed::formulas; }

bool serves_all_rules(Method method) { return table_entry(method).rules == RulesServed::all; }

bool gives_proofs(const Options& options) { return options.prove || table_entry(options.method).proves; }

void require_fit(const Options& options, const Model& model) {
  const MethodEntry& method = table_entry(options.method);
  require_need(Message("`method=\"{}\"`", method.name), method.need, model);
  if (options.prove) require_need(Message("`prove=True`"), kNeedsBounds, model);
  if (options.ranges) require_need(Message("`ranges=True`"), kNeedsBounds, model);
  if (method.needs_euclidean_lof && options.lof.enabled && options.lof.norm != Norm::two) {
    const auto fits = [&](const MethodEntry& other) { return !other.needs_euclidean_lof && other.need.is_met(model); };
    throw OptionError("`method=\"{}\"` takes only `lof_norm=2`; {} take the others", method.name, methods_that(fits));
  }
}

void require_fit(const Options& options, const Target& target) {
  if (table_entry(options.method).needs_class && target.is_interval())
    throw OptionError("`method=\"{}\"` needs a class for its target", name(options.method));
  if (!table_entry(options.method).serves_sets && target.is_set()) {
    throw OptionError("`method=\"{}\"` cannot aim at a set of classes; {} can", name(options.method),
                      methods_that(&MethodEntry::serves_sets));
  }
}

void require_fit(const Options& options, const Rulebook& book, const Space& space) {
  require_rules(Message("`method=\"{}\"`", name(options.method)), table_entry(options.method).rules, book, space);
}

void require_several(const Options& options) {
  if (table_entry(options.method).serves_several) return;
  throw OptionError("`method=\"{}\"` serves only one model; {} serve several", name(options.method),
                    methods_that(&MethodEntry::serves_several));
}

Proposer make_method(const MethodSetup& setup) { return table_entry(setup.options.method).make(setup); }

Proposal default_search(Problem& problem) {
  return problem.decision().traits().is_opaque ? callback_search(problem) : search(problem);
}

void require_program(const Model& model, const Rulebook& book, const Space& space) {
  require_need(Message("`write_mip`"), kNeedsPieces, model);
  if (const auto [rule, needs] = hardest_rule(book, space); needs != RulesServed::linear)
    throw OptionError("`write_mip` cannot write {} as linear rows", rule);
}

Milp program_of(Problem& problem) {
  if (problem.decision().target.is_set()) throw OptionError("`write_mip` cannot write a set of classes as its target");
  return linear_model(problem, lone_pieces(problem));
}

}  // namespace elsewise
