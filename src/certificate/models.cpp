#include "certificate/models.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/formats/file/words.h"
#include "model/trees/tree_part.h"

namespace elsewise::certificate {
namespace {

/// Outputs within this tie, by the format of the model file.
constexpr double kFileTie = 1e-12;

std::string obstacle_in(const Step& step, bool must_be_monotone) {
  if (step.kind <= Step::Kind::clip) return {};
  if (step.kind != Step::Kind::pieces)
    return fmt::format("the step \"{}\"", model_file::kStepKinds.at(static_cast<std::size_t>(step.kind)));
  const auto is_curved = [](const auto& terms) { return terms[2] != 0 || terms[3] != 0; };
  if (std::ranges::any_of(step.pieces->polynomials, is_curved)) return "curved pieces";
  return must_be_monotone && step.direction() == 0 ? "pieces that are not monotone" : "";
}

std::string obstacle_in(const Part& part, const Signature& signature) {
  const auto* network = dynamic_cast<const NetworkPart*>(&part);
  for (const Map& map : part.maps()) {
    for (const Step& step : map.steps) {
      const std::string lacked = obstacle_in(step, network == nullptr && !map.has_codes());
      if (!lacked.empty()) return fmt::format("{}, on \"{}\"", lacked, signature.inputs[map.input].name);
    }
  }
  if (network == nullptr)
    return dynamic_cast<const TreePart&>(part).trees().conditions.empty() ? "" : "conditions on categories";
  for (const auto& layer : network->network().hidden_layers()) {
    if (!layer.relu) return fmt::format("the activation \"{}\"", name(layer.curve));
  }
  return {};
}

/// A number of which each leaf's score is a whole multiple; 0 if none is known.
double unit_of(const AttachedTrees& trees) {
  constexpr double kEighth = 0.125;
  if (trees.vote() > 0) return trees.vote();
  return std::ranges::all_of(trees.trees().values, is_exact) ? kEighth : 0;
}

}  // namespace

std::string obstacle(const Model& model, const Target& target) {
  if (model.traits().is_opaque) return "a function that can only be asked";
  for (const auto& part : model.parts()) {
    if (std::string lacked = obstacle_in(*part, model.signature()); !lacked.empty()) return lacked;
  }
  const Steps& last = model.head().is_linear() ? model.metadata().last_steps : model.head().units.front().steps;
  if (!last.empty()) {
    return fmt::format("the step \"{}\" after the scores, as in a calibration or a vote",
                       model_file::kStepKinds.at(static_cast<std::size_t>(last.back().kind)));
  }
  const auto networks =
      std::ranges::count_if(model.parts(), [](const auto& part) { return part->traits().has_slopes; });
  if (!model.head().is_linear() || networks > 1 || std::ssize(model.parts()) - networks > 1)
    return "a head that combines several parts";
  return target.is_linear() ? "" : "a threshold on the softmax of more than two classes";
}

CheckedModel::CheckedModel(const PreparedModel& model, const Problem& problem, bool is_negated)
    : problem_(problem),
      binding_(model.source->signature(), problem.decision().space, problem.decision().data, problem.domain().missing,
               model.columns) {
  const AttachedModel& attached = problem.decision().model;
  for (std::size_t p = 0; p < attached.parts().size(); ++p) {
    if (const auto* trees = dynamic_cast<const AttachedTrees*>(attached.parts()[p].get())) {
      trees_ = trees;
      has_trees_first_ = p == 0;
    } else {
      network_ = dynamic_cast<const NetworkPart*>(model.source->parts()[p].get());
    }
  }
  const Target& target = problem.decision().target;
  for (std::size_t way = 0; way < target.ways(); ++way) {
    forms_.emplace_back();
    for (const LinearForm& form : target.margins_with_ties(way, kFileTie))
      forms_.back().push_back(split(form, is_negated));
  }
}

Form CheckedModel::split(LinearForm of_outputs, bool is_negated) const {
  for (double& weight : of_outputs.weights) weight *= is_negated ? -1 : 1;
  of_outputs.offset *= is_negated ? -1 : 1;
  const LinearForm of_scores = problem_.decision().model.head().upper_line(of_outputs, {});
  const auto& all = of_scores.weights;
  const std::size_t count = trees_ != nullptr ? trees_->outputs() : 0;
  const auto border = all.begin() + static_cast<std::ptrdiff_t>(has_trees_first_ ? count : all.size() - count);
  Form form{std::move(of_outputs), {{all.begin(), border}, of_scores.offset}, {border, all.end()}};
  if (!has_trees_first_) std::swap(form.of_trees.weights, form.of_network);

  const auto is_whole = [](double weight) { return weight == std::floor(weight); };
  if (trees_ == nullptr || network_ != nullptr || !std::ranges::all_of(all, is_whole)) return form;
  const double unit = unit_of(*trees_);
  if (unit == 0) return form;
  // The margin is its constant plus a multiple of the unit, so it is lowered by its least value that is not negative.
  // That is taken as 0 if rounding leaves in doubt on which side of a multiple the constant lies.
  const double constant = form.of_trees.offset + dot(all, trees_->trees().base);
  double least = constant - unit * std::floor(constant / unit);
  if (is_exact(constant) && is_exact(unit)) {
    least = least == 0 && is_negated ? unit : least;
  } else if (const double doubt = 8 * kDoubleSpacing * std::abs(constant); least < doubt || least > unit - doubt) {
    least = 0;
  }
  form.of_trees.offset -= least;
  return form;
}

std::vector<double> CheckedModel::outputs(const Point& point) const {
  std::vector<double> values(problem_.decision().model.outputs());
  problem_.workspace().scorer->score_exactly(point, values);
  return values;
}

}  // namespace elsewise::certificate
