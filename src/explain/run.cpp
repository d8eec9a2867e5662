#include "explain/run.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "explain/blockers.h"
#include "explain/options_search.h"
#include "explain/subject.h"
#include "methods/gradient/cadex.h"
#include "methods/gradient/pgd.h"
#include "methods/live/live.h"
#include "methods/mip/mip.h"
#include "methods/prove/prove.h"
#include "methods/prove/ranges.h"
#include "methods/search/observed.h"
#include "methods/search/search.h"
#include "space/compile.h"

namespace elsewise {
namespace {

/// The default time limit of the methods that might otherwise never end.
constexpr double kExactSeconds = 10;

double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

Run::Run(const Prepared& prepared, const PreparedModel& model, const Table& rows, const Options& options)
    : prepared_(prepared),
      model_(model),
      rows_(rows),
      options_(options),
      rulebook_(prepared.rulebook),
      codec_(prepared.space, rows) {
  if (options.max_changes) rulebook_.max_changes = options.max_changes;
  const std::size_t outputs = model.bound->outputs();
  for (NamedTarget& wanted : read_targets(model.outline, outputs, options)) {
    Wish& wish = wishes_.emplace_back(Wish{std::move(wanted), {}});
    if (options.lof.enabled) wish.density = &prepared.density(options.lof);
    const Target& target = wish.wanted.target;
    const double needed = target.safe_margin(model.bound->usual_rounding_error());
    const std::span scores(model.data_scores());
    std::vector<std::uint32_t> accepted;
    for (std::uint32_t row = 0; row < prepared.data.size(); ++row) {
      const double margin = target.margin(scores.subspan(row * outputs, outputs));
      if (margin >= needed || target.is_on_end(margin)) accepted.push_back(row);
    }
    wish.accepted = {prepared.space, prepared.data, std::move(accepted)};
    if (options.method == Method::fimap) wish.fimap = &train(wish);
    if (options.method == Method::pgd && target.is_interval())
      throw InputError("--method pgd needs a class for its target");
  }
  if (options.method == Method::grace) redundancy_.emplace(prepared.space, prepared.data);
}

const Fimap& Run::train(const Wish& wish) const {
  // The generator knows the ends and levels that the rules allow. Grids, caps and links are applied after it.
  const auto domain_of = [&](const Point& row) -> std::optional<Domain> {
    Options loose;
    loose.continuous = true;
    auto domain = compile(prepared_.rulebook, prepared_.space, row, {}, loose);
    if (auto* some = std::get_if<Domain>(&domain)) return std::move(*some);
    return std::nullopt;
  };
  const std::string key =
      fmt::format("{} {} {} {}", options_.seed, options_.threshold.value_or(0),
                  options_.model_output ? static_cast<int>(*options_.model_output) : -1, wish.wanted.name);
  const Decision decision{wish.wanted.target, prepared_.space, *model_.bound, prepared_.data, wish.accepted};
  return model_.fimap(key, decision, {domain_of, options_.seed, options_.training_progress});
}

const Wish& Run::wish(std::span<const double> scores, std::string_view name) const {
  for (const Wish& wish : wishes_) {
    if (!name.empty() && wish.wanted.name == name) return wish;
  }
  // A tie counts as the first class.
  return wishes_.back().wanted.target.margin(scores) > wishes_.front().wanted.target.margin(scores) ? wishes_.front()
                                                                                                    : wishes_.back();
}

Explanation Run::explain(std::size_t row, Workspace& workspace) const {
  Explanation result;
  const Subject subject(*this, row, workspace, result);
  solve(subject, result);
  if (proves() && result.status == Status::impossible) result.note += "; " + advice(*this, subject);
  return result;
}

void Run::solve(const Subject& subject, Explanation& result) const {
  const std::function<double()> clock = options_.clock ? options_.clock : steady_seconds;
  const double limit = options_.time_limit.value_or(proves() ? kExactSeconds : kInfinity);
  const double deadline = limit < kInfinity ? clock() + limit : limit;
  auto problem = subject.pose(rulebook_, result);
  if (!problem) return;
  if (options_.time_limit || limit < kInfinity) problem->set_deadline([&] { return deadline - clock(); });
  find_answers(*problem, subject, result);
}

Proposal Run::propose(Problem& problem, const Wish& wish, std::size_t earlier) const {
  switch (options_.method) {
    case Method::observed:
      return observed(problem);
    case Method::live:
      return live(problem, options_.polytopes);
    case Method::mip:
      return mip(problem, options_.gap, search(problem).candidates);
    case Method::cadex:
      return cadex(problem, earlier);
    case Method::fimap:
      return wish.fimap->propose(problem);
    case Method::pgd:
      return pgd(problem);
    case Method::grace:
      return grace(problem, *redundancy_);
    case Method::search:
      break;
  }
  return search(problem);
}

void Run::stop_at_disputes(const Domain& domain, Proposal& proposal) const {
  for (const auto& [number, value] : model_.disputes) {
    const Axis& axis = domain.axes[number];
    if (!axis.allows(value) || axis.length(value) >= proposal.lower_bound) continue;
    proposal.lower_bound = axis.length(value);
    proposal.note = fmt::format("the proof stops where {} is {}, which the model and its conversion round differently",
                                prepared_.space.name(number), value);
  }
}

void Run::add_ranges(const Problem& problem, Passed& passed) const {
  const std::vector<Axis> box = accepted_box(problem, passed.point);
  for (std::size_t i = 0; i < box.size(); ++i) {
    const auto change = std::ranges::find(passed.answer.changes, prepared_.space.name(i), &Change::feature);
    if (change == passed.answer.changes.end()) continue;
    const auto sure = [&](double end) { return model_.disputes.contains({i, end}) ? passed.point.numbers[i] : end; };
    change->range = Range{sure(box[i].low), sure(box[i].high)};
  }
}

void Run::find_answers(Problem& problem, const Subject& subject, Explanation& result) const {
  const auto wanted = static_cast<std::size_t>(options_.options);
  const std::size_t own_caps = problem.domain().caps.size();
  const auto propose_and_prove = [&](Problem& same) {
    const std::size_t earlier = same.domain().caps.size() - own_caps;
    Proposal proposal = propose(same, subject.wish(), earlier);
    if (options_.prove) {
      // Each option that is still to come keeps an equal share of the time.
      const auto left = static_cast<double>(wanted - earlier);
      const double seconds = same.seconds_left();
      proposal = prove(same, std::move(proposal), options_.gap,
                       seconds > 0 && seconds < kInfinity ? seconds * (1 - 1 / left) : 0);
    }
    stop_at_disputes(same.domain(), proposal);
    return proposal;
  };
  FoundOptions found = find_options(problem, gate(subject.row()), propose_and_prove, wanted, options_.gap);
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
  notes.push_back(std::move(found.note));
  if (problem.was_cut_short() && !found.is_cut_short) notes.emplace_back("the time limit cut the search short");
  std::erase(notes, "");
  result.note = fmt::format("{}", fmt::join(notes, "; "));
}

}  // namespace elsewise
