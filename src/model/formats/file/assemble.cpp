#include "model/formats/file/assemble.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "elsewise/error.h"
#include "model/formats/file/bins.h"
#include "model/trees/tree_part.h"

namespace elsewise::model_file {
namespace {

bool is_zero(std::span<const double> weights) {
  return std::ranges::all_of(weights, [](double weight) { return weight == 0; });
}

/// The sums of a Head: those of its units, and then its outputs.
std::vector<Head::Sum*> sums_of(Head& head) {
  std::vector<Head::Sum*> sums;
  sums.reserve(head.units.size());
  for (Head::Unit& unit : head.units) sums.push_back(&unit.sum);
  for (Head::Sum& output : head.outputs) sums.push_back(&output);
  return sums;
}

/// A sum in which each value is replaced by what it `stands_for`, a sum of `count` new values. Each comes up once.
Head::Sum substituted(const Head::Sum& sum, std::span<const Head::Sum> stands_for, std::size_t count) {
  Head::Sum result{{}, sum.constant};
  std::vector<double> weights(count);
  for (const auto& [value, factor] : sum.terms) {
    result.constant += factor * stands_for[value].constant;
    for (const Head::Term& term : stands_for[value].terms) weights[term.value] += factor * term.factor;
  }
  for (std::size_t value = 0; value < count; ++value) {
    if (weights[value] != 0) result.terms.push_back({value, weights[value]});
  }
  return result;
}

/// The Head without the units that no output depends on, and with the affine ones written into the sums that read them.
Head simplified(const Head& old) {
  std::vector<bool> is_needed(old.scores + old.units.size());
  const auto need = [&](const Head::Sum& sum) {
    for (const auto& [value, factor] : sum.terms) is_needed[value] = is_needed[value] || factor != 0;
  };
  std::ranges::for_each(old.outputs, need);
  for (std::size_t u = old.units.size(); u-- > 0;) {
    if (is_needed[old.scores + u]) need(old.units[u].sum);
  }

  Head head{old.scores, {}, {}};
  std::vector<Head::Sum> stands_for = Head::identity(old.scores).outputs;
  const auto is_exactly_affine = [](const Step& step) { return step.is_affine() && step.kind != Step::Kind::to_float; };
  for (const auto& [old_sum, steps] : old.units) {
    Head::Sum sum;
    if (is_needed[stands_for.size()]) sum = substituted(old_sum, stands_for, is_needed.size());
    if (sum.terms.empty() || std::ranges::all_of(steps, is_exactly_affine)) {
      sum.constant = is_needed[stands_for.size()] ? through(steps, sum.constant) : 0;
      for (Head::Term& term : sum.terms) term.factor *= follow(steps, 0).slope;
      stands_for.push_back(std::move(sum));
    } else {
      stands_for.push_back({{{head.scores + head.units.size(), 1}}, 0});
      head.units.push_back({std::move(sum), steps});
    }
  }
  for (const Head::Sum& output : old.outputs) head.outputs.push_back(substituted(output, stands_for, is_needed.size()));
  return head;
}

/// For each sum of the Head, its weights on the scores of all the parts of one kind, side by side.
using Weights = std::vector<std::vector<double>>;

/// Appends what each sum gives to `count` scores, from the `first` on. Appends nothing and returns false if that is 0.
bool take_weights(std::span<Head::Sum* const> sums, std::size_t first, std::size_t count, Weights& all) {
  Weights own(sums.size(), std::vector<double>(count));
  for (std::size_t s = 0; s < sums.size(); ++s) {
    for (const auto& [value, factor] : sums[s]->terms) {
      if (value >= first && value < first + count) own[s][value - first] += factor;
    }
  }
  if (std::ranges::all_of(own, is_zero)) return false;
  for (std::size_t s = 0; s < sums.size(); ++s) all[s].insert(all[s].end(), own[s].begin(), own[s].end());
  return true;
}

/// What `form` must be multiplied by to give `weights`, or 0 if nothing does.
double multiple_of(std::span<const double> form, std::span<const double> weights) {
  const auto first = std::ranges::find_if(form, [](double weight) { return weight != 0; }) - form.begin();
  const double factor = weights[first] / form[first];
  return std::ranges::equal(form, weights, [&](double own, double other) { return factor * own == other; }) ? factor
                                                                                                            : 0;
}

/// Chooses a part's new scores, as forms of its old ones: the different sums that the Head takes of them, or those that
/// it reads at all, whichever are fewer. The `weights` become those on the new scores.
std::vector<LinearForm> fewest_scores(Weights& weights) {
  const std::size_t count = weights.front().size();
  std::vector<LinearForm> sums;
  Weights on_sums(weights.size());
  for (std::size_t s = 0; s < weights.size(); ++s) {
    if (is_zero(weights[s])) continue;
    for (std::size_t k = 0; k < sums.size() && is_zero(on_sums[s]); ++k)
      on_sums[s].push_back(multiple_of(sums[k].weights, weights[s]));
    if (!is_zero(on_sums[s])) continue;
    on_sums[s].push_back(1);
    sums.push_back({weights[s]});
  }
  std::vector<LinearForm> read;
  Weights on_read(weights.size());
  for (std::size_t score = 0; score < count && read.size() < sums.size(); ++score) {
    if (std::ranges::all_of(weights, [&](const auto& own) { return own[score] == 0; })) continue;
    read.emplace_back(LinearForm{std::vector<double>(count)}).weights[score] = 1;
    for (std::size_t s = 0; s < weights.size(); ++s) on_read[s].push_back(weights[s][score]);
  }
  const bool are_sums_fewest = read.size() == sums.size();
  weights = std::move(are_sums_fewest ? on_sums : on_read);
  return are_sums_fewest ? sums : read;
}

bool are_identity(std::span<const LinearForm> forms) {
  for (std::size_t k = 0; k < forms.size(); ++k) {
    const auto& [weights, offset] = forms[k];
    if (weights.size() != forms.size() || offset != 0 || weights[k] != 1) return false;
    if (std::ranges::count(weights, 0.0) + 1 != std::ssize(weights)) return false;
  }
  return true;
}

class Assembler {
 public:
  Assembler(Metadata metadata, Head head)
      : metadata_(std::move(metadata)),
        head_(std::move(head)),
        sums_(sums_of(head_)),
        on_trees_(sums_.size()),
        on_networks_(sums_.size()) {}

  std::shared_ptr<Model> run(std::vector<SourcePart> parts) {
    for (SourcePart& part : parts) {
      const std::size_t count = outputs_of(part);
      std::visit([&](auto& own) { add(std::move(own)); }, part);
      next_score_ += count;
    }
    const bool has_trees = !trees_.base.empty();
    if (!has_trees && networks_.empty()) throw InputError("head: its outputs depend on no part");
    if (head_.is_linear() && has_trees == networks_.empty()) {
      const std::vector<LinearForm> forms = output_forms(has_trees ? on_trees_ : on_networks_);
      const std::shared_ptr<const Part> part = has_trees ? tree_part(forms) : network_part(forms);
      return std::make_shared<Model>(std::move(metadata_), part);
    }
    Model::Parts made;
    if (has_trees) made.push_back(tree_part(fewest_scores(on_trees_)));
    const std::size_t tree_scores = has_trees ? made.back()->outputs() : 0;
    if (!networks_.empty()) made.push_back(network_part(fewest_scores(on_networks_)));
    renumber_head(tree_scores, tree_scores + (networks_.empty() ? 0 : made.back()->outputs()));
    return std::make_shared<Model>(std::move(metadata_), std::move(made), std::move(head_));
  }

 private:
  void add(SourceTrees trees) {
    if (take_weights(sums_, next_score_, trees.base.size(), on_trees_)) trees_.append(std::move(trees));
  }

  void add(SourceNetwork network) {
    const std::size_t count = network.outputs();
    if (std::optional<SourceTrees> trees = take_bins(network, metadata_.signature)) add(std::move(*trees));
    if (!network.layers.empty() && take_weights(sums_, next_score_, count, on_networks_))
      networks_.push_back(std::move(network));
  }

  [[nodiscard]] std::vector<LinearForm> output_forms(const Weights& weights) const {
    std::vector<LinearForm> forms;
    forms.reserve(sums_.size());
    for (std::size_t s = 0; s < sums_.size(); ++s) forms.push_back({weights[s], sums_[s]->constant});
    return forms;
  }

  std::shared_ptr<const Part> tree_part(std::span<const LinearForm> forms) {
    if (!are_identity(forms)) trees_.combine_outputs(forms);
    return std::make_shared<TreePart>(std::move(trees_), metadata_.signature);
  }

  std::shared_ptr<const Part> network_part(std::span<const LinearForm> forms) {
    SourceNetwork network = side_by_side(networks_);
    if (!are_identity(forms)) network.combine_outputs(forms);
    return part_of(std::move(network));
  }

  /// Makes the Head read the new scores: first the trees', and then the network's.
  void renumber_head(std::size_t tree_scores, std::size_t scores) {
    for (std::size_t s = 0; s < sums_.size(); ++s) {
      std::vector<Head::Term> terms;
      for (const auto& [weights, first] : {std::pair(&on_trees_[s], std::size_t{0}), {&on_networks_[s], tree_scores}}) {
        for (std::size_t k = 0; k < weights->size(); ++k) {
          if ((*weights)[k] != 0) terms.push_back({first + k, (*weights)[k]});
        }
      }
      for (const auto& [value, factor] : sums_[s]->terms) {
        if (value >= head_.scores) terms.push_back({value - head_.scores + scores, factor});
      }
      sums_[s]->terms = std::move(terms);
    }
    head_.scores = scores;
  }

  Metadata metadata_;
  Head head_;
  std::vector<Head::Sum*> sums_;
  std::size_t next_score_ = 0;  ///< The Head's place for the first score of the part at hand.
  SourceTrees trees_;
  std::vector<SourceNetwork> networks_;
  Weights on_trees_;
  Weights on_networks_;
};

}  // namespace

std::size_t outputs_of(const SourcePart& part) {
  const auto* trees = std::get_if<SourceTrees>(&part);
  return trees != nullptr ? trees->base.size() : std::get<SourceNetwork>(part).outputs();
}

std::shared_ptr<Model> assemble(Metadata metadata, std::vector<SourcePart> parts, Head head) {
  head = simplified(head);
  for (const Head::Sum* sum : sums_of(head)) {
    if (!fits_float(sum->constant) || !std::ranges::all_of(sum->terms, fits_float, &Head::Term::factor))
      throw InputError("head: a sum's factors and constant must be finite in float32");
  }
  // What is left after the last steps may be linear, and then it folds into the parts.
  metadata.last_steps = head.take_last_steps();
  std::erase_if(metadata.last_steps, [](const Step& step) {
    return (step.kind == Step::Kind::add && step.operand == 0) ||
           (step.kind == Step::Kind::multiply && step.operand == 1);
  });
  return Assembler(std::move(metadata), std::move(head)).run(std::move(parts));
}

}  // namespace elsewise::model_file
