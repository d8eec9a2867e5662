#include "explain/run.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <mutex>
#include <utility>

#include "explain/blockers.h"
#include "explain/instance.h"
#include "explain/row_problems.h"
#include "explain/run_end.h"
#include "methods/prove/ranges.h"
#include "model/trees/votes.h"
#include "problem/arbiter.h"
#include "space/rules/inferred.h"
#include "table/cell.h"

namespace elsewise {
namespace {

/// The share of a time limit that is kept for ranges, since a proof that stays open takes all that it is given.
constexpr double kRangesShare = 0.2;
/// A value is far outside the data if it is beyond an end by this share of the range. A note names so many.
constexpr double kFarShare = 0.25;
constexpr std::size_t kNamedFarValues = 2;

/// For the note of a proof, which covers only the levels that have names.
std::string untried_levels(std::span<const PreparedModel* const> models) {
  std::vector<std::string> names;
  for (const PreparedModel* model : models) {
    for (const ModelInput& input : model->source->signature().inputs) {
      if (input.lacks_levels && std::ranges::count(names, input.name) == 0) names.push_back(input.name);
    }
  }
  if (names.empty()) return {};
  return fmt::format("the model knows levels of \"{}\" that the data lacks, and the proof does not cover them",
                     fmt::join(names, "\" and \""));
}

/// For a note: which of several models are enough to leave no answer.
std::string models_of_proof(const Prepared& prepared, std::span<Problem* const> problems) {
  std::set<std::size_t> members;
  for (Problem* problem : problems) members.merge(problem->findings().proof_models);
  if (members.empty() || prepared.others().empty()) return {};
  std::vector<std::string> names;
  names.reserve(members.size());
  for (const std::size_t m : members) names.push_back(m == 0 ? "the first model" : in_words(prepared.members[m].given));
  return fmt::format(" by {}{}", fmt::join(names, " and "), names.size() > 1 ? " together" : "");
}

/// For the note of a row without an answer: that inferred rules limit it, and the first inferred code that holds it.
std::string inferred_limits(const Instance& instance, const Space& space) {
  const Rulebook& book = instance.rulebook();
  if (book.inferred.empty()) return {};
  for (std::size_t i = 0; i < space.numbers.size(); ++i) {
    const double own = instance.reading().point.numbers[i];
    if (std::ranges::count(book.features[i].rules.special, own) > 0 && !book.features[i].frozen &&
        book.inferred.contains(mark_of_feature(space.name(i), "special")))
      return fmt::format("some of the rules are inferred, such as that {} keeps its special code {}", space.name(i),
                         own);
  }
  return "some of the rules are inferred";
}

/// For a note: the numbers of a row that are far outside the data, or have a sign that it never has. No stated or
/// inferred code is one.
std::string far_values(const Instance& instance, const Space& space) {
  std::vector<std::string> clauses;
  for (std::size_t i = 0; i < space.numbers.size(); ++i) {
    const Number& number = space.numbers[i];
    const double value = instance.reading().point.numbers[i];
    const bool is_far = std::max(number.low - value, value - number.high) > kFarShare * (number.high - number.low);
    if (!number.is_read || !(is_far || (value < 0 && number.low >= 0)) ||
        std::ranges::count(instance.rulebook().features[i].rules.special, value) > 0)
      continue;
    clauses.push_back(fmt::format("{} is {}, far outside the data's {} to {}", number.name, spell(value),
                                  spell(number.low), spell(number.high)));
  }
  if (clauses.size() <= kNamedFarValues) return fmt::format("{}", fmt::join(clauses, "; "));
  return fmt::format("{}, and {} more numbers are far outside it", clauses.front(), clauses.size() - 1);
}

}  // namespace

Run::Run(const Prepared& prepared, const Table& rows, const Options& options, bool of_originals)
    : prepared_(prepared), rows_(rows), options_(options), codec_(prepared.space, rows) {
  for (const Member& member : prepared.members) {
    models_.push_back(of_originals ? &member.itself() : member.model.get());
    if (!of_originals) disputes_.insert(member.report.disputes.begin(), member.report.disputes.end());
  }
  for (const Target& target : model().targets(options)) add_aim(target);
}

void Run::add_aim(const Target& target) {
  Rulebook book = prepared_.rulebook_for(target, options_);
  require_fit(options_, book, prepared_.space);
  require_fit(options_, target);
  const Density* density = options_.lof.enabled ? &prepared_.density(options_.lof) : nullptr;
  std::vector<Target> targets;
  targets.reserve(models_.size());
  for (std::size_t m = 0; m < models_.size(); ++m)
    targets.push_back(prepared_.members[m].target_of(*models_[m], options_, target.name()));

  // Only the first model's accepted rows are kept from call to call.
  std::shared_ptr<const AcceptedRows> accepted = model().accepted_rows(target, options_);
  if (models_.size() > 1) {
    std::vector<std::uint32_t> rows(accepted->all().begin(), accepted->all().end());
    for (std::size_t m = 1; m < models_.size(); ++m)
      models_[m]->keep_accepted(targets[m], StopToken(options_.interrupt), rows);
    accepted = std::make_shared<AcceptedRows>(prepared_.space, prepared_.data, std::move(rows));
  }
  std::vector<Decision> members;
  members.reserve(models_.size());
  for (std::size_t m = 0; m < models_.size(); ++m)
    members.push_back({std::move(targets[m]), prepared_.space, *models_[m]->attached, prepared_.data, *accepted});
  Aim& aim = aims_.emplace_back(Aim{std::move(book), accepted, joint_decision(std::move(members), density)});
  aim.method = make_method({aim.decision, options_, aim.rulebook, model().method_cache});
}

void Run::appoint_arbiters(Problem& problem, std::span<const std::size_t> missing) const {
  for (std::size_t m = 0; m < models_.size(); ++m) {
    if (!is_conversion(m)) continue;
    const Member& member = prepared_.members[m];
    const auto knows_votes = [&member, &data = prepared_.data] {
      MethodCache& cache = member.model->method_cache;
      const std::scoped_lock lock(cache.votes_mutex);
      if (!cache.counts_votes)
        cache.counts_votes = counts_votes(*member.original->attached, *member.model->attached, data);
      return *cache.counts_votes;
    };
    problem.members()[m]->set_arbiter(std::make_shared<Arbiter>(
        Arbiter{member.target_of(*member.original, options_, problem.decision().target.name()),
                member.original->without(missing), knows_votes}));
  }
}

const Run::Aim& Run::aim(std::span<const double> scores, std::string_view name) const {
  for (const Aim& named : aims_) {
    if (!name.empty() && named.decision.target.name() == name) return named;
  }
  // A tie counts as the first class.
  const bool is_second = aims_.back().decision.target.margin(scores) > aims_.front().decision.target.margin(scores);
  return is_second ? aims_.front() : aims_.back();
}

std::optional<double> Run::time_limit() const {
  return !options_.time_limit && gives_proofs(options_) ? kProofSeconds : options_.time_limit;
}

StopToken Run::start_clock() const {
  const auto seconds = time_limit();
  return seconds ? StopToken(options_.interrupt, options_.clock, *seconds) : StopToken(options_.interrupt);
}

Explanation Run::explain(std::size_t row, Workspace& workspace) const {
  Explanation result;
  const Instance instance(*this, row, workspace, result);
  if (instance.refuse_undefined(result)) return result;
  solve(instance, start_clock(), result);
  // To name the rule that blocks a row takes more searches, unless the rules leave no room at all.
  const bool was_searched = result.work.passes > 0;
  if (result.status == Status::impossible && gives_proofs(options_)) {
    add_note(result, advice(*this, instance));
  } else if (result.status == Status::impossible && !was_searched) {
    add_note(result, inferred_obstacles(*this, instance));
  } else if (result.status == Status::impossible || result.status == Status::not_found) {
    add_note(result, inferred_limits(instance, prepared().space));
  }
  if (result.status == Status::impossible || result.status == Status::optimal)
    add_note(result, untried_levels(models_));
  if (result.status != Status::bad_row) add_note(result, far_values(instance, prepared().space));
  return result;
}

void Run::solve(const Instance& instance, const StopToken& stop, Explanation& result) const {
  const double limit = time_limit().value_or(kInfinity);
  const double for_ranges = options_.ranges && limit < kInfinity ? kRangesShare * limit : 0;
  const StopToken stop_of_answers = stop.earlier_by(for_ranges);
  RowProblems problems(*this, instance, stop_of_answers, result);
  if (problems.is_empty()) return;

  // 1. The options, each with its proof.
  const auto wanted = static_cast<std::size_t>(options_.options);
  FoundOptions found = find_options([&](std::span<const Cap> caps) { return problems.attempt(caps); }, wanted,
                                    options_.gap, stop_of_answers);
  const bool has_untried_fills =
      problems.has_untried_set((found.answers.size() < wanted ? kNoDistance : found.answers.back().distance).value);
  RunEnd end{.ending = found.ending,
             .wanted = wanted,
             .found = found.answers.size(),
             .has_no_more = found.next_bound == kInfinity,
             .has_lof_limit = options_.lof.enabled,
             .was_search_cut_short = found.was_cut_short ||
                                     std::ranges::any_of(problems.all(), &Problem::was_cut_short) ||
                                     (has_untried_fills && stop_of_answers.must_stop()),
             .has_untried_fills = has_untried_fills,
             .by_models = models_of_proof(prepared_, problems.all())};

  // 2. Their ranges.
  if (options_.ranges) end.were_ranges_cut_short = !add_ranges(problems, stop, for_ranges, found.answers);

  // 3. What is said of the row.
  for (Passed& passed : found.answers) {
    if (passed.answer.status == Status::optimal) ++end.optimal;
    result.answers.push_back(std::move(passed.answer));
  }
  if (result.answers.empty()) {
    result.status = end.has_no_more ? Status::impossible : Status::not_found;
    result.lower_bound = found.next_bound;
  } else {
    result.status = result.answers.front().status;
    result.lower_bound = result.answers.front().lower_bound;
  }
  result.stop_reason = end.reason();
  for (const Problem* problem : problems.all()) result.work += problem->counts();
  add_note(result, end.note(prepared_.space, options_.spelling));
}

void Run::limit_by_disputes(const Domain& domain, Proposal& proposal) const {
  for (const auto& [number, value] : disputes_) {
    const Axis& axis = domain.axes[number];
    // An overshoot reaches the value from an answer that is nearer.
    const double share = axis.is_fixed() ? 0 : axis.overshoot.share;
    const double move = std::max(0.0, std::abs(value - axis.own) - 1) / (1 + share);
    const double nearest = share > 0 ? axis.own + std::copysign(move, value - axis.own) : value;
    const bool is_within =
        std::min(axis.low, axis.further(axis.low)) <= value && value <= std::max(axis.high, axis.further(axis.high));
    const bool is_reached = share > 0 ? is_within : axis.allows(value);
    if (!is_reached || axis.length(nearest) >= proposal.lower_bound) continue;
    proposal.lower_bound = axis.length(nearest);
    proposal.ending = {.reason = StopReason::conversion, .number = number, .value = value};
  }
}

bool Run::add_ranges(RowProblems& problems, const StopToken& stop, double seconds, std::span<Passed> answers) const {
  const double share =
      std::max(seconds, stop.seconds_left()) / static_cast<double>(std::max<std::size_t>(1, answers.size()));
  bool are_whole = true;
  for (Passed& passed : answers) {
    Problem& problem = problems.problem_of(passed);
    problem.set_stop(stop.has_deadline() ? StopToken(options_.interrupt, options_.clock, share) : stop);
    problem.stop().throw_if_interrupted();
    const std::vector<Axis> box = accepted_box(problem, passed.point);
    are_whole = are_whole && !problem.was_cut_short();
    for (std::size_t i = 0; i < box.size(); ++i) {
      const auto change = std::ranges::find(passed.answer.changes, prepared_.space.name(i), &Change::feature);
      if (change == passed.answer.changes.end()) continue;
      const auto sure = [&](double end) { return disputes_.contains({i, end}) ? passed.point.numbers[i] : end; };
      change->range = Range{sure(box[i].low), sure(box[i].high)};
    }
  }
  return are_whole;
}

}  // namespace elsewise
