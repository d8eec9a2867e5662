#include "explain/run.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>
#include <utility>

#include "explain/options_search.h"
#include "explain/way_out.h"
#include "methods/live/live.h"
#include "methods/mip/mip.h"
#include "methods/observed.h"
#include "methods/prove/prove.h"
#include "methods/prove/ranges.h"
#include "methods/search/search.h"
#include "space/compile.h"
#include "table/cell.h"

namespace elsewise {
namespace {

/// The automatic LOF limit: the usual cut-off for outliers, or a little above the row's own factor.
constexpr double kUsualLofLimit = 1.5;
constexpr double kLofAllowance = 1.1;
/// The default time limit of the methods that might otherwise never end.
constexpr double kExactSeconds = 10;

/// A seed from the row's values, so that its answer does not depend on its place.
std::uint64_t seed_of(const Point& row, std::uint64_t seed) {
  constexpr std::uint64_t kOdd = 0x9E3779B97F4A7C15;
  const auto mix = [&](std::uint64_t bits) { seed = std::rotl((seed ^ bits) * kOdd, 29); };
  for (const double number : row.numbers) mix(std::bit_cast<std::uint64_t>(number));
  for (const int level : row.levels) mix(static_cast<std::uint64_t>(level));
  return seed;
}

double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

Run::Run(const Prepared& prepared, const Table& rows, const Options& options)
    : prepared_(prepared),
      rows_(rows),
      options_(options),
      rulebook_(prepared.rulebook),
      codec_(prepared.space, rows),
      wanted_(wanted_class(options.target, prepared.model->classes())) {
  if (options.max_changes) rulebook_.max_changes = options.max_changes;
  for (const std::size_t wanted : {wanted_.value_or(0), wanted_.value_or(1)}) {
    if (!goals_.contains(wanted)) goals_.emplace(wanted, make_goal(wanted));
  }
}

Goal Run::make_goal(std::size_t wanted) const {
  const Target target(wanted, options_.threshold);
  Goal goal{target, prepared_.bound->usual_rounding_error(), prepared_.space, *prepared_.bound, prepared_.data, {}};
  if (options_.lof.enabled) goal.density = &prepared_.density(options_.lof);
  const double needed = target.safe_margin(goal.usual_rounding_error);
  const std::span scores(prepared_.data_scores());
  const std::size_t outputs = prepared_.bound->outputs();
  for (std::uint32_t row = 0; row < prepared_.data.size(); ++row) {
    if (target.margin(scores.subspan(row * outputs, outputs)) >= needed) goal.accepted_rows.push_back(row);
  }
  return goal;
}

Explanation Run::explain(std::size_t row, Workspace& workspace) const {
  const std::function<double()> clock = options_.clock ? options_.clock : steady_seconds;
  const double limit =
      options_.time_limit.value_or(options_.prove || options_.method == Method::mip ? kExactSeconds : kInfinity);
  const double deadline = limit < kInfinity ? clock() + limit : limit;
  Explanation result;
  if (auto problem = pose(row, rulebook_, workspace, result)) {
    if (options_.time_limit || limit < kInfinity) problem->set_deadline([&] { return deadline - clock(); });
    solve(*problem, row, result);
  }
  const bool proves = options_.prove || options_.method == Method::mip;
  if (proves && result.status == Status::impossible) result.note += "; " + way_out(*this, row, workspace);
  return result;
}

std::optional<Problem> Run::pose(std::size_t row, const Rulebook& book, Workspace& workspace,
                                 Explanation& result) const {
  result.other_cells = codec_.other_cells(row);
  const auto end_with = [&](Status status, std::string note) {
    result.status = status;
    result.note = std::move(note);
    if (status == Status::impossible) result.lower_bound = kInfinity;
    return std::nullopt;
  };

  auto reading = codec_.read(row);
  if (!reading.fault.empty()) return end_with(Status::bad_row, std::move(reading.fault));
  const Point& point = reading.point;
  std::vector<double> scores(prepared_.bound->outputs());
  workspace.scorer->score_exactly(point, scores);
  if (!std::ranges::all_of(scores, [](double score) { return std::abs(score) < 1e30; })) {
    return end_with(Status::bad_row, fmt::format("{}: the model's score overflows", place(rows_, row)));
  }

  const Goal& goal = goals_.at(wanted_.value_or(1 - predicted_class(scores)));
  result.target = prepared_.model->classes()[goal.target.wanted()];
  result.before = goal.target.probability(scores);
  if (auto answer = gate(row).pass_unchanged(goal, *workspace.scorer, point, scores)) {
    result.answers.push_back(std::move(*answer));
    return end_with(Status::already, "");
  }

  auto domain = compile(book, prepared_.space, point, options_);
  if (const auto* none = std::get_if<NoRoom>(&domain)) {
    return end_with(Status::impossible, "the rules leave no room: " + none->reason);
  }
  const bool is_rejected = goal.target.margin(scores) <= 0;
  if (is_rejected && std::get<Domain>(domain).is_just_the_row()) {
    return end_with(Status::impossible,
                    fmt::format("the rules leave no room: every feature is frozen{}, or has nowhere to go",
                                book.by_actionable ? " by actionable" : ""));
  }
  if (!is_rejected) result.note = "the row is accepted as it is, but by less than rounding could undo";
  double lof_max = options_.lof.enabled ? options_.lof.max.value_or(kUsualLofLimit) : kInfinity;
  if (options_.lof.enabled && !options_.lof.max) {
    lof_max = std::max(lof_max, kLofAllowance * goal.density->lof(point, workspace.density));
  }
  return Problem(goal, std::get<Domain>(std::move(domain)), lof_max, seed_of(point, options_.seed), workspace);
}

Proposal Run::propose(Problem& problem) const {
  switch (options_.method) {
    case Method::observed:
      return observed(problem);
    case Method::live:
      return live(problem, options_.polytopes);
    case Method::mip:
      return mip(problem, options_.gap, search(problem).candidates);
    case Method::search:
      break;
  }
  return search(problem);
}

void Run::add_ranges(const Problem& problem, Passed& passed) const {
  const std::vector<Axis> box = accepted_box(problem, passed.point);
  for (std::size_t i = 0; i < box.size(); ++i) {
    const auto change = std::ranges::find(passed.answer.changes, space().name(i), &Change::feature);
    if (change != passed.answer.changes.end()) change->range = Range{box[i].low, box[i].high};
  }
}

void Run::solve(Problem& problem, std::size_t row, Explanation& result) const {
  const auto wanted = static_cast<std::size_t>(options_.options);
  const std::size_t own_caps = problem.domain().caps.size();
  const auto propose_and_prove = [&](Problem& same) {
    Proposal proposal = propose(same);
    if (!options_.prove) return proposal;
    // Each option that is still to come keeps an equal share of the time.
    const auto left = static_cast<double>(wanted - (same.domain().caps.size() - own_caps));
    const double seconds = same.seconds_left();
    return prove(same, std::move(proposal), options_.gap,
                 seconds > 0 && seconds < kInfinity ? seconds * (1 - 1 / left) : 0);
  };
  FoundOptions found = find_options(problem, gate(row), propose_and_prove, wanted, options_.gap);
  for (Passed& passed : found.answers) {
    if (options_.ranges) add_ranges(problem, passed);
    result.answers.push_back(std::move(passed.answer));
  }
  const bool no_more = found.next_bound == kInfinity;
  result.status = no_more ? Status::impossible : Status::not_found;
  result.lower_bound = found.next_bound;

  std::vector<std::string> notes{result.note};
  if (result.answers.empty()) {
    const std::string_view limits = problem.has_lof_limit() ? "the rules and the LOF limit" : "the rules";
    notes.push_back(no_more ? fmt::format("nothing within {} is accepted", limits)
                            : fmt::format("no answer was found within {}; one may still exist", limits));
  } else {
    result.status = result.answers.front().status;
    result.lower_bound = result.answers.front().lower_bound;
  }
  if (!result.answers.empty() && result.answers.size() < wanted) {
    notes.push_back(fmt::format("found {} of the {} options asked for{}", result.answers.size(), wanted,
                                no_more ? ", and no other exists" : ""));
  }
  const bool says_so = found.note.find("time limit") != std::string::npos;
  notes.push_back(std::move(found.note));
  if (problem.was_cut_short() && !says_so) notes.emplace_back("the time limit cut the search short");
  std::erase(notes, "");
  result.note = fmt::format("{}", fmt::join(notes, "; "));
}

}  // namespace elsewise
