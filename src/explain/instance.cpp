#include "explain/instance.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "methods/bounds/overshoot_judge.h"
#include "space/domain/rule_extent.h"
#include "space/rules/compile.h"
#include "space/rules/rule_errors.h"
#include "table/cell.h"

namespace elsewise {
namespace {

/// The automatic LOF limit: the usual cut-off for outliers, or a little above the row's own factor.
constexpr double kUsualLofLimit = 1.5;
constexpr double kLofAllowance = 1.1;

/// A seed from the row's values, so that its answer does not depend on its place.
std::uint64_t seed_of(const Space& space, const Point& row, std::uint64_t seed) {
  constexpr std::uint64_t kOdd = 0x9E3779B97F4A7C15;
  const auto mix = [&](std::uint64_t bits) { seed = std::rotl((seed ^ bits) * kOdd, 29); };
  for (const double number : row.numbers) mix(std::bit_cast<std::uint64_t>(number));
  for (std::size_t c = 0; c < row.levels.size(); ++c) {
    // The place of a level that the model does not know may depend on the other rows.
    mix(static_cast<std::uint64_t>(space.categories[c].levels[row.levels[c]].reachable ? row.levels[c] : -1));
  }
  return seed;
}

std::string policy_note(const Explanation& result) {
  return fmt::format("the row breaks {}", fmt::join(result.broken_policies, " and "));
}

std::string rejection_note(const Explanation& result) {
  return fmt::format("the row is rejected by the model \"{}\"", fmt::join(result.rejected_by, "\" and by \""));
}

void end_with(Explanation& result, Status status, std::string note) {
  result.status = status;
  result.note = result.broken_policies.empty() ? std::move(note) : policy_note(result) + "; " + note;
  if (!result.rejected_by.empty()) result.note = rejection_note(result) + "; " + result.note;
  if (status == Status::impossible) result.lower_bound = kInfinity;
}

/// Why the rules cannot be judged on a row with these cells missing.
std::optional<std::string> link_on_missing(const Rulebook& book, const Space& space,
                                           std::span<const std::size_t> missing) {
  for (std::size_t k = 0; k < book.links.size(); ++k) {
    for (const std::size_t feature : missing) {
      if (feature >= space.numbers.size() || book.links[k].on_changes || book.links[k].limit.factors[feature] == 0)
        continue;
      return fmt::format("column \"{}\": the value is missing, and {} needs one", space.name(feature),
                         entry("link", k));
    }
  }
  return std::nullopt;
}

/// The first of the missing features that an expression reads.
std::optional<std::size_t> missing_input(const Expression& expression, const Space& space,
                                         const RowCodec::Reading& row) {
  const std::vector<std::size_t> read = features_in(expression, space);
  const auto feature = std::ranges::find_first_of(read, row.missing);
  return feature == read.end() ? std::nullopt : std::optional(*feature);
}

/// Why the policies, or else the other expressions, cannot be judged on a row with its missing cells.
std::optional<std::string> expression_on_missing(const Rulebook& book, const Space& space, const RowCodec::Reading& row,
                                                 bool of_policies) {
  if (row.missing.empty()) return std::nullopt;
  for (const Rulebook::Condition& condition : book.conditions) {
    if (condition.is_policy != of_policies || !condition.members.empty()) continue;
    const auto feature = missing_input(condition.test, space, row);
    if (feature && value_at(condition.test, row.point, row.missing) != 1)
      return fmt::format("column \"{}\": the value is missing, and {} needs one", space.name(*feature), condition.name);
  }
  for (const auto& [number, formula] : book.derived) {
    if (!of_policies && std::ranges::count(row.missing, number) > 0 && !missing_input(formula, space, row))
      return fmt::format("column \"{}\": the value is missing, though its formula has all that it needs",
                         space.name(number));
  }
  return std::nullopt;
}

/// Rules can reach past the values that a Map is defined for. False if that leaves a number no value.
bool keep_defined(Domain& domain, const AttachedModel& model) {
  for (Derived& derived : domain.derived) {
    const Range defined = model.defined(derived.number);
    const double own = domain.row.numbers[derived.number];
    derived.defined = {std::min(own, std::max(derived.defined.low, defined.low)),
                       std::max(own, std::min(derived.defined.high, defined.high))};
  }
  for (std::size_t i = 0; i < domain.axes.size(); ++i) {
    Axis& axis = domain.axes[i];
    const Range defined = model.defined(i);
    if (axis.is_derived) continue;
    if (axis.low < defined.low) axis.low = axis.above(defined.low);
    if (axis.high > defined.high) axis.high = axis.below(defined.high);
    if (axis.low > axis.high) return false;
  }
  return true;
}

}  // namespace

void add_note(Explanation& result, std::string_view note) {
  if (!note.empty()) result.note += fmt::format("{}{}", result.note.empty() ? "" : "; ", note);
}

Instance::Instance(const Run& run, std::size_t row, Workspace& workspace, Explanation& result,
                   std::string_view target_name)
    : run_(run), row_(row), reading_(run.codec().read(row)), shared_workspace_(workspace) {
  const Prepared& prepared = run.prepared();
  result.other_cells = run.codec().other_cells(row);
  if (reading_.fault.empty()) reading_.fault = run.codec().ambiguity(row);
  if (!reading_.fault.empty()) {
    end_with(result, Status::bad_row, reading_.fault);
    return;
  }
  prepared.data.fill(reading_.point, reading_.missing);
  attach_for_missing();
  for (const PreparedModel* model : run.models()) {
    if (result.note.empty() && !reading_.missing.empty()) result.note = model->metadata.missing_caveat;
  }
  std::vector<double> scores(run.model().attached->outputs());
  workspace_->scorer->score_exactly(reading_.point, scores);
  if (!std::ranges::all_of(scores, [](double score) { return std::abs(score) < 1e30; })) {
    end_with(result, Status::bad_row, fmt::format("{}: the model's score overflows", place(run.rows(), row)));
    return;
  }

  aim_ = &run.aim(scores, target_name);
  const Decision& decision = own_decision();
  const Target& target = decision.target;
  result.target = target.name();
  result.is_interval = target.is_interval();
  result.before = target.outcome(scores);
  result.criterion = prepared.criterion(target);
  result.accepted = target.accepted_outcomes();
  const Rulebook& book = rulebook();
  auto fault = expression_on_missing(book, prepared.space, reading_, true);
  for (const Rulebook::Condition& condition : book.conditions) {
    if (fault || !condition.is_policy || value_at(condition.test, reading_.point, reading_.missing) == 1) continue;
    // Several policies may share a label.
    if (std::ranges::count(result.broken_policies, condition.name) == 0)
      result.broken_policies.push_back(condition.name);
  }
  const bool meets_policies = !fault && result.broken_policies.empty();
  ask_models(decision, scores, result);
  is_held_back_ = !meets_policies || !result.rejected_by.empty();
  if (auto answer = is_held_back_
                        ? std::nullopt
                        : run.gate(row).pass_unchanged(decision, *workspace_->scorer, reading_.point, scores)) {
    result.answers.push_back(std::move(*answer));
    result.status = Status::already;
    is_settled_ = true;
  } else {
    if (!fault) fault = link_on_missing(book, prepared.space, reading_.missing);
    if (!fault) fault = expression_on_missing(book, prepared.space, reading_, false);
  }
  if (fault) {
    result.broken_policies.clear();
    result.rejected_by.clear();
    end_with(result, Status::bad_row, fmt::format("{}, {}", place(run.rows(), row), *fault));
    return;
  }
  result.is_borderline = !is_settled_ && !is_rejected_ && !is_held_back_;
  if (!meets_policies) add_note(result, policy_note(result));
  if (!result.rejected_by.empty()) add_note(result, rejection_note(result));
  decision_ = &decision;
}

Instance::Instance(const Instance& row, std::vector<std::size_t> filled)
    : run_(row.run_),
      row_(row.row_),
      reading_(row.reading_),
      filled_(std::move(filled)),
      shared_workspace_(row.shared_workspace_),
      aim_(row.aim_),
      alone_(row.alone_),
      is_rejected_(true) {
  const Space& space = run_.prepared().space;
  std::vector<std::size_t>& missing = reading_.missing;
  std::erase_if(missing, [&](std::size_t feature) { return std::ranges::count(filled_, feature) > 0; });
  // A derived cell that was missing for lack of these follows them, unless it lacks another too.
  for (const auto& [number, formula] : rulebook().derived) {
    if (missing_input(formula, space, row.reading_) && !missing_input(formula, space, reading_) &&
        std::erase(missing, number) > 0)
      filled_.push_back(number);
  }
  attach_for_missing();
  decision_ = &own_decision();
}

std::vector<std::size_t> Instance::fillable() const {
  std::vector<std::size_t> features;
  for (const std::size_t feature : reading_.missing) {
    if (decision_ != nullptr && alone_.value_or(feature) == feature && may_fill(rulebook(), decision_->space, feature))
      features.push_back(feature);
  }
  return features;
}

void Instance::attach_for_missing() {
  if (reading_.missing.empty()) return;
  for (const PreparedModel* model : run_.models()) own_models_.push_back(model->without(reading_.missing));
  workspace_ = &own_workspace_.emplace(*own_models_.front());
}

const Decision& Instance::own_decision() {
  if (own_models_.empty()) return aim_->decision;
  std::vector<Decision> members;
  for (const Decision& shared : aim_->decision.members())
    members.push_back({shared.target, shared.space, *own_models_[members.size()], shared.data, shared.accepted});
  return own_decision_.emplace(joint_decision(std::move(members), aim_->decision.density));
}

void Instance::ask_models(const Decision& decision, std::vector<double> scores, Explanation& result) {
  for (std::size_t m = 0; m < decision.members().size(); ++m) {
    const Member& member = run_.prepared().members[m];
    const Decision& own = decision.members()[m];
    if (!member.is_todays()) continue;
    if (!member.is_first()) {
      Scorer& scorer = *workspace_->for_member(m, own.model).scorer;
      scores.resize(own.model.outputs());
      scorer.score_exactly(reading_.point, scores);
      if (!own.safely_accepts(scorer, reading_.point, scores)) result.rejected_by.push_back(member.given.name);
    }
    const double margin = own.target.margin(scores);
    is_rejected_ = is_rejected_ || !own.target.accepts(margin);
    is_clearly_rejected_ = is_clearly_rejected_ || margin < -own.target.safe_margin(own.model.usual_rounding_error());
  }
}

bool Instance::refuse_undefined(Explanation& result) const {
  for (std::size_t m = 0; m < run_.models().size() && reading_.fault.empty(); ++m) {
    const Member& member = run_.prepared().members[m];
    const auto feature = run_.models()[m]->attached->outside_domain(reading_.point, reading_.missing);
    if (!feature || member.original) continue;
    result = {};
    result.other_cells = run_.codec().other_cells(row_);
    end_with(result, Status::bad_row,
             fmt::format("{}: {} is not defined for this value of \"{}\"", place(run_.rows(), row_),
                         in_words(member.given), run_.prepared().space.name(*feature)));
    return true;
  }
  return false;
}

std::optional<Problem> Instance::pose(const Rulebook& book, Explanation& result,
                                      const std::optional<StopToken>& stop) const {
  if (is_settled_) return std::nullopt;
  return make_problem(book, result, stop.value_or(StopToken(run_.options().interrupt)), true);
}

std::optional<Problem> Instance::pose_for_check(const Rulebook& book, Explanation& result) const {
  return make_problem(book, result, StopToken(run_.options().interrupt), false);
}

Problem Instance::pose_on(Domain domain) const {
  Problem problem(*decision_, std::move(domain), kInfinity, 0, *workspace_);
  problem.set_judge(make_overshoot_judge);
  return problem;
}

std::optional<Problem> Instance::make_problem(const Rulebook& book, Explanation& result, const StopToken& stop,
                                              bool is_narrowed) const {
  if (decision_ == nullptr) return std::nullopt;
  const Options& options = run_.options();
  const auto no_room = [&](const std::string& why) {
    end_with(result, Status::impossible, "the rules leave no room: " + why);
    return std::nullopt;
  };
  auto compiled = compile(book, decision_->space, reading_.point,
                          {.missing = reading_.missing, .filled = filled_, .alone = alone_}, options);
  if (const auto* none = std::get_if<NoRoom>(&compiled)) return no_room(none->reason);
  auto& domain = std::get<Domain>(compiled);
  for (const Decision& member : decision_->members()) {
    if (!keep_defined(domain, member.model)) return no_room("the model is not defined for the values that they allow");
  }
  if (const auto rule = is_narrowed ? narrow_by_expressions(domain) : std::nullopt)
    return no_room(*rule + " cannot hold within the ranges and the other rules");
  // Whether a model rejects a row within rounding of a tie is left to a proof.
  if (is_clearly_rejected_ && domain.is_just_the_row()) {
    const std::string frozen = fmt::format("every feature is frozen{}, or", book.by_actionable ? " by actionable" : "");
    return no_room((alone_ ? "it" : frozen) + " has nowhere to go");
  }
  if (!is_rejected_ && !is_held_back_)
    add_note(result, "the row is accepted as it is, but by less than rounding could undo");
  double lof_max = options.lof.enabled ? options.lof.max.value_or(kUsualLofLimit) : kInfinity;
  if (options.lof.enabled && !options.lof.max) {
    workspace_->density.stop = stop;
    const double own = decision_->density->lof(reading_.point, workspace_->density);
    if (std::isnan(own)) {
      end_with(result, Status::not_found, "the time limit ran out before the row's own LOF was known");
      result.stop_reason = StopReason::time_limit;
      return std::nullopt;
    }
    lof_max = std::max(lof_max, kLofAllowance * own);
  }
  Problem problem(*decision_, std::move(domain), lof_max, seed_of(decision_->space, reading_.point, options.seed),
                  *workspace_);
  problem.set_stop(stop);
  problem.set_judge(make_overshoot_judge);
  return problem;
}

}  // namespace elsewise
