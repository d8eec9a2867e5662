#include "certificate/certifier.h"

#include <algorithm>

namespace elsewise::certificate {
namespace {

struct CertifierTuning {
  /// A linear bound's drop is written if the shares that it takes of the sides add up to this.
  double notable_drop = 1;
  /// The same for values that are far, which cost little to write and to check.
  double notable_far = 0.5;
  /// Lines are added for a box while each round lowers its bound by this share, at most so many times.
  double useful_fall = 0.2;
  int rounds = 6;
};
constexpr CertifierTuning kCertifier;
/// A box this deep is within rounding of a valid point.
constexpr int kDeepestBox = 2000;
/// The checker takes 64 MiB, which leaves room for the problem, and to close what is open.
constexpr std::size_t kMostProofBytes = std::size_t{48} << 20U;

}  // namespace

bool is_spent(const ProofText& text, const StopToken& stop) {
  return text.size() > kMostProofBytes || stop.must_stop();
}

Certifier::Certifier(Scope& scope, Task task, ProofText& text) : scope_(scope), task_(std::move(task)), text_(text) {
  for (const CheckedModel& model : task_.models) {
    trees_.emplace_back();
    networks_.emplace_back();
    if (model.trees() != nullptr) trees_.back().emplace(*model.trees(), model.binding().space(), scope);
    if (model.network() != nullptr) networks_.back().emplace(model);
  }
}

void Certifier::prove(Box box) {
  open_.push_back(std::move(box));
  while (!open_.empty()) {
    box = std::move(open_.back());
    open_.pop_back();
    while (!step(box)) ++box.depth;
  }
}

const Form& Certifier::form_of(const Box& box, const Margin& margin) const {
  return task_.models[margin.model].forms(box.ways[margin.model])[margin.place];
}

std::optional<Margin> Certifier::rejecting(const Box& box, const Point& point, bool with_shifts) const {
  std::optional<Margin> worst;
  double least = 0;
  const auto consider = [&](const Margin& margin, std::span<const double> outputs) {
    const double value = value_of(form_of(box, margin), outputs);
    if (value < least || (task_.problem == nullptr && value == 0)) std::tie(least, worst) = std::pair(value, margin);
  };
  for (std::size_t m = 0; m < task_.models.size() && task_.problem != nullptr; ++m) {
    const std::vector<double> outputs = task_.models[m].outputs(point);
    for (std::size_t k = 0; k < task_.models[m].forms(box.ways[m]).size(); ++k) consider({m, k}, outputs);
  }
  for (const Margin& margin : box.margins) {
    if (task_.problem == nullptr || (with_shifts && !margin.shift.empty()))
      consider(margin, task_.models[margin.model].outputs(margin.shifted(point)));
  }
  return worst;
}

bool Certifier::step(Box& box) {
  // 1. What needs no model.
  if (!scope_.is_far(box) && (box.depth > kDeepestBox || is_spent(text_, task_.stop)))
    scope_.give_up(scope_.distance(scope_.nearest(box)));
  if (scope_.is_far(box)) {
    text_.far();
    return true;
  }
  while (box.ways.size() < task_.models.size()) {
    const std::size_t ways = task_.models[box.ways.size()].ways();
    if (ways > 1) text_.split_class(box.ways.size());
    for (std::size_t way = ways - 1; way > 0; --way) open_.emplace_back(box).ways.push_back(way);
    box.ways.push_back(0);
  }
  if (split_for_shift(box)) return false;

  // 2. The bounds.
  const Point nearest = scope_.nearest(box);
  const auto has_network = [&](const Margin& margin) { return networks_[margin.model].has_value(); };
  const bool has_lines = std::ranges::any_of(box.margins, has_network) || !scope_.domain().links_hold(nearest);
  // Below the first box, the bound on trees leaves out what is far by itself.
  const std::vector<Drop> far = has_lines || box.depth == 0 ? scope_.far_drops(box) : std::vector<Drop>();
  if (share_of(box, far) >= kCertifier.notable_far) {
    text_.drop(far);
    for (const Drop& drop : far) scope_.remove(box, drop);
    return false;
  }
  Progress progress = bound_links(box);
  if (progress == Progress::none && has_lines) progress = bound_lines(box);
  if (progress == Progress::none) progress = bound_trees(box);

  // 3. The split.
  if (progress == Progress::none) branch(box, has_lines ? Point(box.aim.value()) : nearest);
  return progress == Progress::closed;
}

Certifier::Progress Certifier::write(Box& box, const Bound& bound) {
  text_.bound(bound);
  for (const Drop& drop : bound.dropped) scope_.remove(box, drop);
  return bound.closes ? Progress::closed : Progress::narrowed;
}

double Certifier::share_of(const Box& box, std::span<const Drop> drops) const {
  double lost = 0;
  for (const auto& [feature, values] : drops) {
    const Range hull = box.hull(feature);
    const bool leaves_home = scope_.may_stay(box, feature) && values.low <= scope_.domain().row.at(feature) &&
                             scope_.domain().row.at(feature) <= values.high;
    const double step = scope_.is_number(feature) ? scope_.domain().axes[feature].step : 0;
    lost += !scope_.is_number(feature) || leaves_home
                ? 1
                : (values.high - values.low + step) / (hull.high - hull.low + step);
  }
  return lost;
}

Certifier::Progress Certifier::bound_links(Box& box) {
  if (scope_.domain().links.empty()) return Progress::none;
  for (const Bound& bound : LinearHints(Rays(scope_, box), box).bounds_by_links()) {
    if (bound.closes || share_of(box, bound.dropped) >= kCertifier.notable_drop) return write(box, bound);
  }
  return Progress::none;
}

Certifier::Progress Certifier::bound_trees(Box& box) {
  // The newest margin is the likeliest to close the box.
  for (auto margin = box.margins.rbegin(); margin != box.margins.rend(); ++margin) {
    if (networks_[margin->model]) continue;
    if (const auto bound = trees_[margin->model].value().bound(box, *margin, form_of(box, *margin).of_trees))
      return write(box, *bound);
  }
  return Progress::none;
}

Line Certifier::upper_line(const Box& box, Margin& margin, const Rays& rays, std::span<const double> aim) {
  const Form& form = form_of(box, margin);
  std::optional<TreeHints>& trees = trees_[margin.model];
  NetworkHints& network = networks_[margin.model].value();
  std::vector<Phase> phases = box.phases;
  std::erase_if(phases, [&](const Phase& phase) { return phase.model != margin.model || !margin.shift.empty(); });
  network.enclose(rays, box, margin.shift, phases, aim);
  const double offset = trees ? trees->most(box, margin, form.of_trees) : form.of_trees.offset;
  return network.upper_line(form.of_network, offset);
}

Certifier::Progress Certifier::bound_lines(Box& box) {
  const Rays& rays = rays_.emplace(scope_, box);
  LinearHints lines(rays, box);
  std::vector<double> aim = rays.fractions_of(box.aim.value_or(rays.apex));
  Bound bound;
  double before = kInfinity;
  for (int round = 0; round < kCertifier.rounds; ++round) {
    bool is_relaxed = false;
    for (Margin& margin : box.margins) {
      if (!networks_[margin.model]) continue;
      const NetworkHints& network = networks_[margin.model].value();
      Line upper = upper_line(box, margin, rays, aim);
      lines.add({.margin = margin, .slopes = network.slopes()}, std::move(upper));
      for (const auto& [phase, line] : network.phase_lines())
        lines.add({.phase = phase, .slopes = network.slopes()}, line);
      is_relaxed = is_relaxed || network.unstable_units() > 0;
    }
    bound = lines.solve();
    aim.assign(lines.witness().begin(), lines.witness().end());
    if (bound.closes || !is_relaxed || lines.value() > (1 - kCertifier.useful_fall) * before) break;
    before = lines.value();
  }
  box.aim = rays.point_at(aim);
  for (std::size_t i = 0; i < box.aim->numbers.size(); ++i)
    box.aim->numbers[i] = std::clamp(box.aim->numbers[i], box.hull(i).low, box.hull(i).high);
  return bound.closes || share_of(box, bound.dropped) >= kCertifier.notable_drop ? write(box, bound) : Progress::none;
}

}  // namespace elsewise::certificate
