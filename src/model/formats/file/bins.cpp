#include "model/formats/file/bins.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <map>
#include <utility>

#include "model/band.h"
#include "numeric/norm.h"
#include "numeric/vectors.h"
#include "table/limits.h"

namespace elsewise::model_file {
namespace {

using Node = SourceTrees::Node;
using Place = SourceTrees::Place;
using Test = SourceTrees::Test;

/// A Map taken apart: monotone steps, and the rest, which is monotone between each two breaks.
struct Bins {
  Map prefix;
  Steps rest;
  std::vector<double> breaks;
  double of_nan;  ///< What the whole Map gives where the prefix gives NaN.
  bool is_flat = true;

  [[nodiscard]] std::size_t bin_of(double x) const { return std::ranges::lower_bound(breaks, x) - breaks.begin(); }
  [[nodiscard]] double value_at(double x) const { return through(rest, x); }
};

std::optional<Bins> bins_of(const Map& map, const Signature& signature) {
  if (has_levels(signature.inputs[map.input])) return std::nullopt;
  if (direction(map.steps) != 0 && is_constant(map.steps)) {
    const double value = through(map.steps, 0);
    return Bins{{map.input}, {{Step::Kind::clip, value, value}}, {}, map.of_missing()};
  }
  const auto step = std::ranges::find_if(map.steps, [](const Step& one) {
    return one.kind == Step::Kind::pieces && (one.is_flat() || one.direction() == 0);
  });
  if (step == map.steps.end()) return std::nullopt;
  const auto is_straight = [](const auto& terms) { return terms[2] == 0 && terms[3] == 0; };
  if (!step->is_flat() &&
      (!std::ranges::all_of(step->pieces->polynomials, is_straight) || direction({step + 1, map.steps.end()}) == 0))
    return std::nullopt;
  return Bins{{map.input, -1, {}, map.when_missing, {map.steps.begin(), step}},
              {step, map.steps.end()},
              step->pieces->breaks,
              map.missing_output,
              step->is_flat()};
}

bool may_give_nan(const Map& prefix, const Signature& signature) {
  return std::isnan(prefix.of_missing()) && signature.inputs[prefix.input].takes_missing;
}

/// The place of a Map of a number among `maps`, to which it is added if it is new.
std::size_t place_among(std::vector<Map>& maps, const Map& map) {
  const auto found = std::ranges::find_if(maps, [&](const Map& other) {
    return other.input == map.input && !other.has_codes() && other.steps == map.steps &&
           std::isnan(other.missing_output) &&
           (other.when_missing == map.when_missing || (std::isnan(other.when_missing) && std::isnan(map.when_missing)));
  });
  if (found != maps.end()) return found - maps.begin();
  maps.push_back(map);
  return maps.size() - 1;
}

/// Appends a balanced tree over the cells from `first` to `last` of an input. Cell k is at most edge k, and
/// `add_cell(k)` appends what follows it. NaN goes to the cell `of_nan`. Returns the place of its root.
template <class AddCell>
Place add_cells(SourceTrees& trees, std::size_t input, std::span<const double> edges,
                std::pair<std::size_t, std::size_t> cells, std::size_t of_nan, const AddCell& add_cell) {
  const auto [first, last] = cells;
  if (first == last) return add_cell(first);
  const std::size_t middle = (first + last) / 2;
  const Place at = SourceTrees::place(trees.nodes.size());
  trees.nodes.emplace_back();
  const Place left = add_cells(trees, input, edges, {first, middle}, of_nan, add_cell);
  const Place right = add_cells(trees, input, edges, {middle + 1, last}, of_nan, add_cell);
  trees.nodes[at] = {Test::at_most, of_nan <= middle, false, SourceTrees::place(input), edges[middle], left, right};
  return at;
}

/// Makes a tree for each column of a linear model, or for each way in which it is binned.
class BinTaker {
 public:
  BinTaker(const SourceNetwork& network, const Signature& signature) : network_(network), signature_(signature) {
    trees_.base.resize(network.outputs());
  }

  void add_bins(std::size_t input, Bins bins) {
    const std::size_t place = place_among(trees_.inputs, bins.prefix);
    binned_[place].emplace_back(input, std::move(bins));
  }

  /// For a Map with a level or codes.
  void add_levels(std::size_t input) { by_column_[network_.inputs[input].input].push_back(input); }

  SourceTrees run() {
    for (const auto& [place, members] : binned_) add_binned_tree(place, members);
    for (const auto& [column, inputs] : by_column_) add_level_tree(column, inputs);
    return std::move(trees_);
  }

 private:
  /// Adds what an input with this value gives. One that is not finite belongs to a cell that no row may have.
  void add_share(std::span<double> scores, std::size_t input, double value) const {
    const SourceNetwork::Layer& layer = network_.layers.front();
    if (input >= layer.first && input < layer.first + layer.rows() && std::isfinite(value))
      add_scaled(scores, value, layer.row(input - layer.first));
  }

  template <class Fill>
  void add_tree(std::size_t input, std::span<const double> edges, const Fill& fill) {
    limits::kTreeValues.check((trees_.nodes.size() + 2 * edges.size()) * trees_.base.size());
    trees_.roots.push_back(add_cells(trees_, input, edges, {0, edges.size()}, edges.size(), [&](std::size_t cell) {
      std::vector<double> scores(trees_.base.size());
      fill(cell, scores);
      std::vector<SourceTrees::Vote> votes;
      votes.reserve(scores.size());
      for (const double score : scores) votes.push_back({votes.size(), score});
      return trees_.add_leaf(votes);
    }));
  }

  void add_binned_tree(std::size_t place, const std::vector<std::pair<std::size_t, Bins>>& members) {
    std::vector<double> edges;
    for (const auto& [input, bins] : members) edges.insert(edges.end(), bins.breaks.begin(), bins.breaks.end());
    sort_distinct(edges);
    // NaN has the last cell, above all numbers.
    const std::size_t of_nan = edges.size() + 1;
    if (may_give_nan(trees_.inputs[place], signature_)) edges.push_back(kInfinity);
    add_tree(place, edges, [&](std::size_t cell, std::span<double> scores) {
      double top = kInfinity;
      if (cell < edges.size()) top = edges[cell];
      for (const auto& [input, bins] : members)
        add_share(scores, input, cell == of_nan ? bins.of_nan : bins.value_at(top));
    });
  }

  /// The tree tests the place of a level. After the levels come any other, and then a missing cell.
  void add_level_tree(std::size_t column, std::span<const std::size_t> inputs) {
    const std::size_t other = signature_.inputs[column].levels.size();
    Map places{column, -1, {}, static_cast<double>(other + 1)};
    for (std::size_t place = 0; place <= other; ++place) places.codes.push_back(static_cast<double>(place));
    trees_.inputs.push_back(places);
    add_tree(trees_.inputs.size() - 1, places.codes, [&](std::size_t place, std::span<double> scores) {
      for (const std::size_t input : inputs) {
        const Map& map = network_.inputs[input];
        add_share(scores, input,
                  place > other ? map.of_missing() : through(map.steps, map.code_at(static_cast<int>(place))));
      }
    });
  }

  const SourceNetwork& network_;
  const Signature& signature_;
  SourceTrees trees_;
  std::map<std::size_t, std::vector<std::pair<std::size_t, Bins>>> binned_;  ///< By input of the trees.
  std::map<std::size_t, std::vector<std::size_t>> by_column_;
};

/// Copies trees, and replaces the tests of some inputs by tests of their Bins' prefix.
class BinOrderer {
 public:
  BinOrderer(const SourceTrees& old, std::vector<std::optional<Bins>> bins, const Signature& signature)
      : old_(old), bins_(std::move(bins)) {
    trees_.base = old.base;
    trees_.votes = old.votes;
    trees_.members = old.members;
    for (std::size_t input = 0; input < old.inputs.size(); ++input) {
      if (!bins_[input]) trees_.inputs.push_back(old.inputs[input]);
      places_.push_back(bins_[input] ? place_among(trees_.inputs, bins_[input]->prefix) : trees_.inputs.size() - 1);
    }
    for (const Map& map : trees_.inputs) open_.push_back({.has_nan = may_give_nan(map, signature)});
  }

  SourceTrees run() {
    for (const std::size_t root : old_.conditions) trees_.conditions.push_back(add(root));
    for (const std::size_t root : old_.roots) trees_.roots.push_back(add(root));
    return std::move(trees_);
  }

 private:
  /// The values of a prefix that reach the node at hand: those above `low` and at most `high`, and perhaps NaN.
  struct Open {
    double low = -kInfinity;
    double high = kInfinity;
    bool has_nan = false;
  };

  Place add(std::size_t from) {
    Node node = old_.nodes[from];
    if (node.tests_input() && bins_[node.input]) return add_runs(node, *bins_[node.input]);
    limits::kUnfoldedNodes.check(trees_.nodes.size() - std::min(trees_.nodes.size(), old_.nodes.size()));
    const Place at = SourceTrees::place(trees_.nodes.size());
    trees_.nodes.emplace_back();
    if (node.tests_input()) node.input = SourceTrees::place(places_[node.input]);
    if (!node.is_leaf()) {
      node.left = add(node.left);
      node.right = add(node.right);
    }
    trees_.nodes[at] = node;
    return at;
  }

  /// A *run* is an interval that a node sends one way, next to ones that it sends the other.
  struct Runs {
    std::vector<double> edges;  ///< The last value of each run but the last.
    std::vector<bool> go_left;

    void extend(double above, bool goes_left) {
      if (!go_left.empty() && go_left.back() == goes_left) return;
      if (!go_left.empty()) edges.push_back(above);
      go_left.push_back(goes_left);
    }
  };

  [[nodiscard]] Runs runs_of(const Node& node, const Bins& bins, const Open& open) const {
    Runs runs;
    if (open.low >= open.high) return runs;
    const auto passes = [&](double x) { return old_.passes(node, bins.value_at(x)); };
    const std::size_t last = bins.bin_of(open.high);
    double above = open.low;
    for (std::size_t bin = bins.bin_of(std::nextafter(above, kInfinity)); bin <= last; ++bin) {
      const Range within{std::nextafter(above, kInfinity), bin < last ? bins.breaks[bin] : open.high};
      runs.extend(above, passes(within.low));
      if (!bins.is_flat) runs.extend(last_alike(within, std::cref(passes)), passes(within.high));
      above = within.high;
    }
    return runs;
  }

  /// Each run gets a copy of the child that it leads to.
  Place add_runs(const Node& node, const Bins& bins) {
    const std::size_t input = places_[node.input];
    const Open open = open_[input];
    Runs runs = runs_of(node, bins, open);
    const std::vector<double>& edges = runs.edges;
    const std::vector<bool>& go_left = runs.go_left;
    // NaN joins a run that goes its way, or else has one of its own, above all numbers.
    const bool nan_goes_left = old_.passes(node, bins.of_nan);
    const std::size_t of_nan = std::ranges::find(go_left, nan_goes_left) - go_left.begin();
    if (open.has_nan && of_nan == go_left.size()) runs.extend(kInfinity, nan_goes_left);
    const Place at = add_cells(trees_, input, edges, {0, edges.size()}, of_nan, [&](std::size_t run) {
      open_[input] = {run > 0 ? edges[run - 1] : open.low,
                      run < edges.size() ? std::min(edges[run], open.high) : open.high, open.has_nan && run == of_nan};
      return add(go_left[run] ? node.left : node.right);
    });
    open_[input] = open;
    return at;
  }

  const SourceTrees& old_;
  std::vector<std::optional<Bins>> bins_;  ///< By old input.
  std::vector<std::size_t> places_;        ///< By old input: the new one.
  std::vector<Open> open_;                 ///< By new input.
  SourceTrees trees_;
};

}  // namespace

bool has_levels(const ModelInput& column) {
  return column.storage == Storage::text || column.is_category || !column.levels.empty();
}

bool has_gap(std::span<const Step> steps) {
  const auto is_gap = [](const auto& terms) { return std::isnan(terms[0]); };
  return std::ranges::any_of(
      steps, [&](const Step& step) { return step.pieces && std::ranges::any_of(step.pieces->polynomials, is_gap); });
}

std::optional<SourceTrees> take_bins(SourceNetwork& network, const Signature& signature) {
  if (network.layers.size() > 1) return std::nullopt;
  BinTaker taker(network, signature);
  std::vector<std::size_t> kept;
  std::vector<std::pair<std::size_t, std::optional<Bins>>> unsloped;
  for (std::size_t input = 0; input < network.inputs.size(); ++input) {
    const Map& map = network.inputs[input];
    std::optional<Bins> bins = bins_of(map, signature);
    if (bins && !bins->is_flat) bins.reset();
    if (bins && !bins->breaks.empty()) {
      taker.add_bins(input, std::move(*bins));
      continue;
    }
    kept.push_back(input);
    if (bins || map.level >= 0 || (!map.codes.empty() && map.levels.empty()))
      unsloped.emplace_back(input, std::move(bins));
  }
  if (kept.size() == network.inputs.size()) return std::nullopt;

  const SourceNetwork::Layer& layer = network.layers.front();
  if (unsloped.size() == kept.size()) {
    for (auto& [input, bins] : unsloped) bins ? taker.add_bins(input, std::move(*bins)) : taker.add_levels(input);
    SourceTrees trees = taker.run();
    trees.base = layer.bias;
    network = {};
    return trees;
  }
  SourceTrees trees = taker.run();
  SourceNetwork rest{{}, {{0, {}, layer.bias}}};
  for (const std::size_t input : kept) {
    if (input < layer.first || input >= layer.first + layer.rows()) continue;
    rest.inputs.push_back(network.inputs[input]);
    std::ranges::copy(layer.row(input - layer.first), std::back_inserter(rest.layers.front().weights));
  }
  network = std::move(rest);
  return trees;
}

void order_bins(SourceTrees& trees, const Signature& signature) {
  std::vector<bool> is_tested(trees.inputs.size());
  std::vector<bool> has_members(trees.inputs.size());
  for (const Node& node : trees.nodes) {
    if (node.tests_input()) is_tested[node.input] = true;
    if (node.test == Test::among) has_members[node.input] = true;
  }
  std::vector<std::optional<Bins>> bins(trees.inputs.size());
  for (std::size_t input = 0; input < bins.size(); ++input) {
    const Map& map = trees.inputs[input];
    const ModelInput& column = signature.inputs[map.input];
    if (!is_tested[input] || has_levels(column) || (!has_members[input] && direction(map.steps) != 0)) continue;
    bins[input] = bins_of(map, signature);
    if (bins[input] && has_members[input] && !bins[input]->is_flat) bins[input].reset();
    if (!bins[input] && !has_members[input]) {
      throw InputError(
          fmt::format("inputs[{}]: its steps on \"{}\" both rise and fall, and trees need a number's steps to be "
                      "monotone, bins or straight pieces",
                      input, column.name));
    }
  }
  if (std::ranges::none_of(bins, [](const auto& own) { return own.has_value(); })) return;
  trees = BinOrderer(trees, std::move(bins), signature).run();
  trees.check();
}

}  // namespace elsewise::model_file
