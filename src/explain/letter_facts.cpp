#include "explain/letter_facts.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "explain/each_row.h"
#include "explain/instance.h"
#include "explain/levers.h"
#include "explain/variants.h"
#include "numeric/decimal.h"

namespace elsewise {
namespace {

struct AdviceRounding {
  /// Without `decimals`, a number is round if it has no more significant digits than these, or no more places.
  static constexpr int kDigits = 3;
  static constexpr int kPlaces = 2;
  /// Where that is not accepted, so many more places are tried in turn.
  static constexpr int kMorePlaces = 4;
};

/// To show that an answer exists, any will do.
constexpr double kAnyAnswerGap = 0.99;

/// A lever is too far to advise if its distance exceeds that of the first advice by as much again, and by more than
/// this: a tenth of a range, or of the data. Beside a tiny change, a small one is still good advice.
constexpr double kLeverAllowance = 0.1;

/// A reason is no principal one if its shortfall is below this share of the largest. It may be a clean record that
/// the model prices a hair below the reference's.
constexpr double kLeastReasonShare = 0.02;

/// One way to make an answer's numbers round.
struct RoundingAttempt {
  int more_places = 0;
  bool fills_farther = false;  ///< A filled number goes to the farther of the two round ones beside it.
};

/// Away from the row's own value, since the nearer side is seldom accepted.
double rounded_onwards(const Change& change, const FeatureRules& rules, RoundingAttempt attempt) {
  const double to = std::get<double>(change.to);
  if (!rules.decimals && decimal_places(to) <= AdviceRounding::kPlaces) return to;
  const int places =
      attempt.more_places + (rules.decimals ? *rules.decimals + (rules.percent == true ? 2 : 0)
                                            : std::max(0, AdviceRounding::kDigits - 1 -
                                                              static_cast<int>(std::floor(std::log10(std::abs(to))))));
  if (decimal_places(to) <= places) return to;
  const double nearest = round_to_places(to, places);
  if (change.is_filled && !attempt.fills_farther) return nearest;
  const double move = to - (change.is_filled ? nearest : std::get<double>(change.from));
  if ((nearest - to) * move >= 0) return nearest;
  return round_to_places(nearest + std::copysign(std::pow(10.0, -places), move), places);
}

/// The answer with its numbers rounded. Nothing if they are round already.
std::optional<Point> rounded_point(const Answer& answer, const Instance& instance, Point point,
                                   RoundingAttempt attempt) {
  const Space& space = instance.aim().decision.space;
  bool has_moved = false;
  for (const Change& change : answer.changes) {
    const auto found = space.find(change.feature);
    if (!found) return std::nullopt;
    const std::size_t f = *found;
    if (f < space.numbers.size()) {
      point.numbers[f] = rounded_onwards(change, instance.rulebook().features[f].rules, attempt);
      has_moved = has_moved || point.numbers[f] != std::get<double>(change.to);
    } else {
      const std::size_t category = f - space.numbers.size();
      const std::vector<std::string>& levels = space.categories[category].names;
      point.levels[category] =
          static_cast<int>(std::ranges::find(levels, std::get<std::string>(change.to)) - levels.begin());
    }
  }
  return has_moved ? std::optional(std::move(point)) : std::nullopt;
}

std::optional<Answer> made_round(const Run& run, const Instance& row, const Answer& answer) {
  if (!rounded_point(answer, row, row.reading().point, {})) return std::nullopt;
  std::vector<std::size_t> filled;
  for (const Change& change : answer.changes) {
    if (const auto f = run.prepared().space.find(change.feature); f && change.is_filled) filled.push_back(*f);
  }
  std::ranges::sort(filled);
  const Instance instance(row, std::move(filled));
  Explanation unused;
  auto problem = instance.pose(instance.rulebook(), unused);
  for (int more = 0; problem && more <= AdviceRounding::kMorePlaces; ++more) {
    for (const bool fills_farther : {false, true}) {
      auto point =
          rounded_point(answer, instance, problem->domain().row, {.more_places = more, .fills_farther = fills_farther});
      if (auto passed = point ? run.gate(row.row()).pass(*problem, std::move(*point)) : std::nullopt)
        return std::move(passed->answer);
      if (std::ranges::none_of(answer.changes, &Change::is_filled)) break;
    }
  }
  return std::nullopt;
}

void round_advice(const Prepared& prepared, const Table& rows, const Options& options, std::span<LetterFacts> all) {
  std::vector<std::vector<Answer>> rounded(all.size());
  explain_each_row(prepared, rows, options, [&](const Run& run, std::size_t row, Workspace& workspace) {
    Explanation result;
    rounded[row] = all[row].advice;
    if (rounded[row].empty()) return result;
    const Instance instance(run, row, workspace, result);
    if (result.status != Status::not_found) return result;
    for (Answer& answer : rounded[row]) {
      // As one of the row's answers, it is confirmed by a model that was converted.
      if (auto round = made_round(run, instance, answer)) result.answers.push_back(answer = std::move(*round));
    }
    return result;
  });
  for (std::size_t row = 0; row < all.size(); ++row) all[row].advice = std::move(rounded[row]);
}

bool has_unfillable_cells(const Instance& instance, const Space& space) {
  const auto is_given = [&](std::size_t feature) { return !space.is_derived(feature); };
  return std::ranges::count_if(instance.reading().missing, is_given) > std::ssize(instance.fillable());
}

bool has_room(const Instance& instance) {
  Explanation unused;
  const auto problem = instance.pose_for_check(instance.rulebook(), unused);
  return problem && !problem->domain().is_just_the_row();
}

/// Withdraws each claim that is not proved under these rules too.
void keep_proved(const Prepared& prepared, const Table& rows, const Options& options, std::span<LetterFacts> all) {
  explain_each_row(prepared, rows, options, [&](const Run& run, std::size_t row, Workspace& workspace) {
    Explanation result;
    LetterFacts& facts = all[row];
    if (facts.not_enough.empty() && !facts.is_impossible) return result;
    Instance instance(run, row, workspace, result);
    const bool is_open = result.status == Status::not_found;
    Explanation attempt;
    if (is_open && facts.is_impossible) run.solve(instance, run.start_clock(), attempt);
    facts.is_impossible = attempt.status == Status::impossible;
    if (facts.is_impossible) {
      facts.has_untried_cells = facts.has_untried_cells || has_unfillable_cells(instance, run.prepared().space);
      return result;
    }
    RowLevers levers(run, instance);
    std::erase_if(facts.not_enough, [&](const std::string& name) {
      const auto feature = run.prepared().space.find(name);
      if (!is_open || !feature || levers.of(*feature).status != Status::impossible) return true;
      // The lever has left every other feature held.
      if (facts.movable_reasons.contains(name) && !has_room(instance)) facts.movable_reasons.erase(name);
      return false;
    });
    return result;
  });
}

/// Only a number that moves can go too far, and not where the stated rules list its values or limit that move.
bool goes_too_far(const Prepared& prepared, const Answer& lever, const Answer& first) {
  const Change& change = lever.changes.front();
  const auto f = prepared.space.find(change.feature);
  if (change.is_filled || !f || *f >= prepared.space.numbers.size()) return false;
  const Number& number = prepared.space.numbers[*f];
  const FeatureRules& rules = prepared.rulebook.features[*f].rules;
  const double move = std::get<double>(change.to) - std::get<double>(change.from);
  if (!rules.values.empty() || (move > 0 ? rules.max_increase : rules.max_decrease)) return false;
  // A long way through a tail passes few percentiles, so it is measured in ranges too.
  const double in_ranges = move * (move > 0 ? rules.cost.up : -rules.cost.down) / number.range();
  const double distance = number.percentiles ? std::max(lever.distance, in_ranges) : lever.distance;
  return distance > first.distance + std::max(first.distance, kLeverAllowance);
}

std::vector<Answer> with_levers(const Prepared& prepared, std::vector<Answer> advice, std::span<const Lever> levers) {
  for (const Lever& lever : levers) {
    const auto is_same = [&](const Answer& other) {
      return other.changes.size() == 1 && other.changes.front().feature == lever.feature;
    };
    if (!lever.answer || std::ranges::any_of(advice, is_same)) continue;
    if (advice.empty() || !goes_too_far(prepared, *lever.answer, advice.front())) advice.push_back(*lever.answer);
  }
  return advice;
}

std::vector<Reason> principal(std::vector<Reason> reasons) {
  double largest = 0;
  for (const Reason& reason : reasons) largest = std::max(largest, reason.shortfall.value_or(0));
  std::erase_if(reasons, [&](const Reason& it) { return it.shortfall && *it.shortfall < kLeastReasonShare * largest; });
  return reasons;
}

}  // namespace

bool is_declined(const Explanation& result) {
  return result.status != Status::already && result.status != Status::bad_row && !result.is_borderline;
}

std::vector<LetterFacts> letter_facts(const Explainer& explainer, const Table& rows,
                                      std::span<const Explanation> results, Options options) {
  const Prepared& prepared = prepared_of(explainer);
  std::vector<Levers> levers = explainer.levers(rows, options);
  options.progress = nullptr;
  std::vector<Reasons> reasons = explainer.reasons(rows, options);
  // A proof may rest on a model that decides only later.
  const bool are_proofs_of_today = std::ranges::all_of(prepared.members, &Member::is_todays);
  std::vector<LetterFacts> all(rows.size());
  for (std::size_t row = 0; row < all.size(); ++row) {
    if (!is_declined(results[row])) continue;
    LetterFacts& facts = all[row];
    facts.reasons = principal(std::move(reasons[row].reasons));
    for (const Reason& reason : facts.reasons)
      facts.movable_reasons.insert(reason.features.begin(), reason.features.end());
    facts.levers = std::move(levers[row].levers);
    facts.advice = with_levers(prepared, results[row].answers, facts.levers);
    if (!are_proofs_of_today) continue;
    facts.is_impossible = facts.advice.empty() && results[row].status == Status::impossible;
    for (const Lever& lever : facts.levers) {
      const auto feature = prepared.space.find(lever.feature);
      if (lever.status == Status::impossible && lever.from && feature && !prepared.rulebook.features[*feature].frozen)
        facts.not_enough.push_back(lever.feature);
    }
  }

  options = for_one_lever(std::move(options), prepared);
  options.lof.enabled = false;
  options.gap = kAnyAnswerGap;
  round_advice(prepared, rows, options, all);
  for (const SharedPrepared& loose : for_proofs_to_applicants(prepared.shared_from_this()))
    keep_proved(*loose, rows, options, all);
  return all;
}

}  // namespace elsewise
