// The principal reasons of a row: its Shapley values in the rules' words, after whatever else holds it back.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "explain/each_row.h"
#include "explain/instance.h"
#include "explain/variants.h"
#include "numeric/vectors.h"
#include "reasons/references.h"
#include "shapley/game.h"
#include "shapley/shapley.h"
#include "space/rules/inferred.h"
#include "table/message.h"

namespace elsewise {
namespace {

/// A shortfall below this share of all the row's is rounding, where terms cancel.
constexpr double kLeastShortfall = 1e-10;

/// What does not bear on reasons costs nothing, and refuses nothing.
Options for_reasons(Options options) {
  options.method = Method::search;
  options.options = 1;
  options.prove = options.ranges = options.cold_start = options.lof.enabled = false;
  return options;
}

class RowReasons {
 public:
  RowReasons(const Run& run, const Instance& instance, const ReasonOptions& wanted)
      : run_(run),
        instance_(instance),
        space_(run.prepared().space),
        book_(instance.rulebook()),
        wanted_(wanted),
        stop_(run.options().interrupt),
        players_(space_, book_),
        point_(run.codec().read(instance.row()).point) {}

  void find(References& references, Explanation& result, Reasons& found) {
    const Target& target = instance_.aim().decision.target;
    const auto model = run_.model().inputs();
    const shapley::Block row(*model, {&point_, 1});
    const std::vector<double> outputs = outputs_of(*model, row);
    const std::vector<double> weights = target.weights_of_reasons(outputs);
    const auto [reference, note] = references.choose(run_, target, weights);
    add_note(result, note);
    const shapley::Score score = [&](std::span<const double> own) {
      return weights.empty() ? target.log_odds(own, {}) : dot(weights, own);
    };
    found.score = score(outputs);
    found.reference_score = reference->mean_of(score);

    for (const std::string& name : result.broken_policies) add_policy(name);
    for (const std::string& name : result.rejected_by)
      listed_.push_back({{.kind = Reason::Kind::model, .name = name, .text = name}, {}});
    // The score is no reason for a row that something else alone holds back.
    if (!wanted_.count || listed_.empty() || !target.accepts(target.margin(outputs))) {
      // The seed comes from the row, so that its reasons do not depend on its place.
      const std::uint64_t seed = run_.options().seed ^ std::bit_cast<std::uint64_t>(found.score);
      const double difference = found.reference_score - found.score;
      const shapley::Values values =
          shapley::shapley_values({*reference, players_, row, score, weights, difference, seed, stop_});
      if (!std::ranges::all_of(values.values, [](double value) { return std::isfinite(value); })) {
        add_note(result,
                 "the model is not defined for some mixes of this row with the reference, so its score has no reasons");
      } else {
        add_shortfalls(values, players_.behind(model->features()), reference->rows());
        if (listed_.empty()) add_note(result, "the row falls short of the reference in nothing");
      }
    }
    if (wanted_.count && std::cmp_greater(listed_.size(), *wanted_.count)) listed_.resize(*wanted_.count);
    reference->for_each_block(stop_, [&](const shapley::Block& block) { count_recoveries(block); });
    for (Listed& each : listed_) {
      each.reason.recovers /= static_cast<double>(reference->rows().size());
      found.reasons.push_back(std::move(each.reason));
    }
  }

 private:
  struct Listed {
    Reason reason;
    std::vector<std::size_t> players;
  };

  void add_policy(const std::string& name) {
    std::vector<std::size_t> features;
    for (const Rulebook::Condition& condition : book_.conditions) {
      if (condition.is_policy && condition.name == name && value_at(condition.test, point_, point_.missing()) != 1)
        std::ranges::copy(features_in(condition.test, space_), std::back_inserter(features));
    }
    sort_distinct(features);
    Reason reason{.kind = Reason::Kind::policy, .name = name, .text = name};
    for (const std::size_t feature : features) reason.features.push_back(space_.name(feature));
    for (const Rulebook::Reason& stated : book_.reasons) {
      if (stated.name == name && stated.features.empty()) take_words(reason, stated, stated.rules.text);
    }
    listed_.push_back({std::move(reason), players_.behind(features)});
  }

  static void take_words(Reason& reason, const Rulebook::Reason& stated, const std::string& text) {
    reason.name = stated.name;
    reason.code = stated.rules.code;
    reason.has_own_text = !text.empty();
    if (reason.has_own_text) reason.text = text;
  }

  /// An empty cell and a special code are on neither side of any value.
  [[nodiscard]] const std::string& text_for_side(const Rulebook::Reason& stated,
                                                 std::span<const Point> reference) const {
    const ReasonRules& texts = stated.rules;
    if (texts.text_below.empty() && texts.text_above.empty()) return texts.text;
    const std::size_t feature = stated.features.front();
    const auto amount = [&](const Point& point) {
      const bool is_code = std::ranges::count(book_.features[feature].rules.special, point.at(feature)) > 0;
      return is_code ? std::numeric_limits<double>::quiet_NaN() : point.at(feature);
    };
    const double own = amount(point_);
    int higher = 0;
    int lower = 0;
    int equal = 0;
    for (const Point& point : reference) {
      const double other = amount(point);
      if (other > own) ++higher;
      if (other < own) ++lower;
      if (other == own) ++equal;
    }
    if (higher > lower + equal && !texts.text_below.empty()) return texts.text_below;
    return lower > higher + equal && !texts.text_above.empty() ? texts.text_above : texts.text;
  }

  void add_shortfalls(const shapley::Values& values, std::vector<std::size_t> players,
                      std::span<const Point> reference) {
    double total = 0;
    for (const double value : values.values) total += std::abs(value);
    std::ranges::stable_sort(players, {}, [&](std::size_t player) { return -values.values[player]; });
    for (const std::size_t player : players) {
      if (wanted_.count && values.values[player] <= kLeastShortfall * total) return;
      Reason reason = reason_of(players_.members(player), reference);
      reason.shortfall = values.values[player];
      reason.error = values.errors[player];
      listed_.push_back({std::move(reason), {player}});
    }
  }

  /// An inferred one-hot group has a name that the user never gave. So it goes by the row's own column, or else by all.
  [[nodiscard]] std::string name_of(std::size_t feature) const {
    if (!book_.inferred.contains(mark_of("one_hot", space_.name(feature)))) return space_.name(feature);
    const std::size_t c = feature - space_.numbers.size();
    const Category& group = space_.categories[c];
    std::vector<std::string_view> all;
    std::vector<std::string_view> own;
    for (std::size_t k = 0; k < group.inputs.size(); ++k) {
      all.emplace_back(space_.columns[group.inputs[k]]);
      if (point_.levels[c] >= 0 && group.levels[point_.levels[c]].values[k] != 0) own.push_back(all.back());
    }
    return fmt::format("{}", fmt::join(own.empty() ? all : own, ", "));
  }

  [[nodiscard]] Reason reason_of(std::span<const std::size_t> features, std::span<const Point> reference) const {
    const std::string& label = book_.features[features.front()].rules.label;
    Reason reason{.name = name_of(features.front())};
    for (const Rulebook::Reason& stated : book_.reasons) {
      if (std::ranges::count(stated.features, features.front()) > 0)
        take_words(reason, stated, text_for_side(stated, reference));
    }
    if (!reason.has_own_text) reason.text = features.size() == 1 && !label.empty() ? label : reason.name;
    reason.is_missing = true;
    for (const std::size_t feature : features) {
      reason.features.push_back(space_.name(feature));
      reason.is_missing = reason.is_missing && std::ranges::count(instance_.reading().missing, feature) > 0;
    }
    return reason;
  }

  /// Adds to each reason the number of a block's rows that recover the row, under the whole of today's decision.
  void count_recoveries(const shapley::Block& block) {
    const shapley::RowSet everyone = shapley::RowSet::first(block.size());
    std::vector<shapley::Mix> mixes;
    shapley::Mix so_far(players_.size());
    for (const Listed& each : listed_) {
      for (const std::size_t player : each.players) so_far[player] = everyone;
      mixes.push_back(so_far);
    }
    std::vector<shapley::RowSet> accepted(mixes.size(), everyone);
    const std::span<const Decision> members = instance_.aim().decision.members();
    keep_accepted(run_.model(), members.front().target, block, mixes, accepted);
    for (std::size_t m = 1; m < members.size(); ++m) {
      const PreparedModel& other = *run_.models()[m];
      if (run_.prepared().members[m].is_todays())
        keep_accepted(other, members[m].target, {*other.inputs(), block.rows()}, mixes, accepted);
    }
    for (std::size_t k = 0; k < mixes.size(); ++k)
      listed_[k].reason.recovers += within_policies(block, mixes[k], accepted[k]).size();
  }

  void keep_accepted(const PreparedModel& model, const Target& target, const shapley::Block& block,
                     std::span<const shapley::Mix> mixes, std::span<shapley::RowSet> accepted) const {
    const auto inputs = model.inputs();
    const shapley::Block row(*inputs, {&point_, 1});
    const std::vector<double> outputs = shapley::Game(*inputs, players_, row, block).outputs(mixes);
    const std::size_t width = model.attached->outputs();
    for (std::size_t k = 0; k < mixes.size(); ++k) {
      accepted[k] = accepted[k].where([&](std::size_t r) {
        const double margin = target.margin(std::span(outputs).subspan((k * block.size() + r) * width, width));
        return target.clearly_accepts(margin, model.attached->usual_rounding_error());
      });
    }
  }

  [[nodiscard]] shapley::RowSet within_policies(const shapley::Block& block, const shapley::Mix& mix,
                                                shapley::RowSet rows) const {
    if (std::ranges::none_of(book_.conditions, &Rulebook::Condition::is_policy)) return rows;
    std::vector<Point> mixed(block.size());
    players_.mix(point_, block.rows(), mix, mixed);
    for (const Rulebook::Condition& condition : book_.conditions) {
      if (condition.is_policy)
        rows = rows.where([&](std::size_t r) { return value_at(condition.test, mixed[r], mixed[r].missing()) == 1; });
    }
    return rows;
  }

  const Run& run_;
  const Instance& instance_;
  const Space& space_;
  const Rulebook& book_;
  const ReasonOptions& wanted_;
  StopToken stop_;
  shapley::Players players_;
  Point point_;  ///< With its missing cells.
  std::vector<Listed> listed_;
};

}  // namespace

std::vector<Reasons> Explainer::reasons(const Table& rows, const Options& options, const ReasonOptions& wanted) const {
  if (wanted.count.value_or(1) < 1) throw OptionError("`count` must be at least 1");
  std::vector<Reasons> all(rows.size());
  References references(wanted);
  const auto find_reasons = [&](const Run& run, std::size_t row, Workspace& workspace) {
    Explanation result;
    const Instance instance(run, row, workspace, result);
    instance.refuse_undefined(result);
    all[row] = {};
    if (result.status == Status::not_found) RowReasons(run, instance, wanted).find(references, result, all[row]);
    return result;
  };
  const auto* own_reference = std::get_if<Table>(&wanted.reference);
  const SharedPrepared prepared = own_reference != nullptr ? for_every_row(prepared_, *own_reference) : prepared_;
  std::vector<Explanation> results = explain_each_row(*prepared, rows, for_reasons(options), find_reasons);
  for (std::size_t row = 0; row < all.size(); ++row) {
    all[row].row = std::move(results[row]);
    all[row].row.answers.clear();
  }
  return all;
}

}  // namespace elsewise
