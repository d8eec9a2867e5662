#include "methods/papers/relax/relax.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "methods/constraints/constraints.h"
#include "methods/papers/relax/agent.h"
#include "methods/shared/polish.h"

namespace elsewise {
namespace {

struct RelaxTuning {
  /// The settings of ReLAX's release. Its memory of 80,000 steps holds all that these episodes take.
  std::size_t episodes = 6666;
  std::size_t most_steps = 3;
  double flip_reward = 18;
  double move_penalty = 0.36;
  double first_exploration = 0.8;
  double last_exploration = 0.35;
  double start_noise = 0.1;
  /// Episodes run side by side, kBatch at a time, so that the model is asked in batches. Each such wave is followed by
  /// this many lessons, in which every step is seen about ten times.
  std::size_t lessons_for_wave = 32;
};
constexpr RelaxTuning kRelax;

/// The training of one row's agent.
class Episodes {
 public:
  Episodes(Problem& problem, std::span<const double> deviations, std::vector<std::size_t> movable)
      : problem_(problem),
        domain_(problem.domain()),
        deviations_(deviations),
        movable_(std::move(movable)),
        most_steps_(std::clamp<std::size_t>(domain_.most_changes(), 1, std::min(kRelax.most_steps, movable_.size()))),
        random_(problem.seed()),
        agent_(2 * movable_.size(), movable_.size(), random_) {
    if (problem.decision().target.is_interval()) score_scale_ = std::abs(problem.clearance(domain_.row));
  }

  Proposal train(std::vector<double>* rewards) {
    for (std::size_t done = 0; done < kRelax.episodes && !problem_.out_of_time(); done += Agent::kBatch) {
      const double progress = static_cast<double>(done) / static_cast<double>(kRelax.episodes);
      play(std::min(Agent::kBatch, kRelax.episodes - done),
           std::lerp(kRelax.first_exploration, kRelax.last_exploration, progress), rewards);
      std::array<const Transition*, Agent::kBatch> lesson{};
      for (std::size_t n = 0; n < kRelax.lessons_for_wave; ++n) {
        std::ranges::generate(lesson, [&] { return &memory_[random_.below(memory_.size())]; });
        agent_.learn(lesson);
      }
    }
    return std::move(proposal_);
  }

 private:
  struct Episode {
    Point point;
    bool is_from_row = true;
    std::vector<std::size_t> used{};  ///< Places among the movable features.
    double gap = 0;
    double reward = 0;
  };

  /// The flags of the used features, and then how far each has moved from the row.
  [[nodiscard]] AgentState state_of(const Episode& episode) const {
    AgentState state(2 * movable_.size());
    for (const std::size_t choice : episode.used) state[choice] = 1;
    for (std::size_t k = 0; k < movable_.size(); ++k) {
      const std::size_t feature = movable_[k];
      const std::size_t c = feature - domain_.axes.size();
      double move = 0;
      if (feature < domain_.axes.size()) {
        move = (episode.point.numbers[feature] - domain_.row.numbers[feature]) / deviations_[feature];
      } else if (domain_.changes(episode.point, feature)) {
        move = (episode.point.levels[c] + 1.0) / static_cast<double>(domain_.choices[c].length.size());
      }
      state[movable_.size() + k] = static_cast<float>(move);
    }
    return state;
  }

  /// By how much the other classes' probability leads.
  [[nodiscard]] double gap_at(double clearance) const {
    if (std::isnan(clearance)) return 1;
    if (problem_.decision().target.compares_probabilities()) return -clearance;
    return std::tanh(-clearance / (score_scale_ > 0 ? score_scale_ : 2));
  }

  /// An amount goes that share of the way to an end of a number's range, or picks among a category's other levels.
  /// Returns the standardised change.
  double move(Point& point, std::size_t feature, double amount) const {
    if (feature < domain_.axes.size()) {
      const Axis& axis = domain_.axes[feature];
      const double from = point.numbers[feature];
      point.numbers[feature] = axis.snap(std::lerp(from, amount > 0 ? axis.high : axis.low, std::abs(amount)));
      return std::abs(point.numbers[feature] - from) / deviations_[feature];
    }
    const std::size_t c = feature - domain_.axes.size();
    const Choice& choice = domain_.choices[c];
    std::vector<int> others;
    for (int level = 0; level < std::ssize(choice.length); ++level) {
      if (level != choice.own && choice.allows(level)) others.push_back(level);
    }
    const auto place = static_cast<std::size_t>((amount + 1) / 2 * static_cast<double>(others.size()));
    point.levels[c] = others[std::min(place, others.size() - 1)];
    return 1;
  }

  std::vector<Episode> start(std::size_t count) {
    std::vector<Episode> episodes;
    for (std::size_t n = 0; n < count; ++n) {
      const bool is_from_row = n % 2 == 0;
      Point point = domain_.row;
      for (std::size_t i = 0; i < point.numbers.size() && !is_from_row; ++i)
        point.numbers[i] += kRelax.start_noise * deviations_[i] * random_.bell();
      domain_.snap(point);
      episodes.push_back({std::move(point), is_from_row});
    }
    const std::vector<double> clearances = score(episodes);
    for (std::size_t n = 0; n < count; ++n) episodes[n].gap = gap_at(clearances[n]);
    return episodes;
  }

  std::vector<double> score(std::span<const Episode> episodes) {
    points_.resize(episodes.size());
    std::ranges::transform(episodes, points_.begin(), &Episode::point);
    std::vector<double> clearances(episodes.size());
    problem_.clearances(points_, clearances);
    return clearances;
  }

  void explore(Transition& step) {
    do {
      step.choice = random_.below(movable_.size());
    } while (step.state[step.choice] != 0);
    step.amounts[step.choice] = static_cast<float>(random_.uniform(-1, 1));
  }

  void play(std::size_t count, double exploration, std::vector<double>* rewards) {
    for (std::vector<Episode> episodes = start(count); !episodes.empty();) {
      std::vector<Transition> steps;
      steps.reserve(episodes.size());
      for (const Episode& episode : episodes) steps.push_back({state_of(episode), {}});
      agent_.act(steps);
      std::vector<double> changes;
      for (std::size_t n = 0; n < steps.size(); ++n) {
        if (random_.chance(exploration)) explore(steps[n]);
        episodes[n].used.push_back(steps[n].choice);
        changes.push_back(move(episodes[n].point, movable_[steps[n].choice], steps[n].amounts[steps[n].choice]));
      }
      const std::vector<double> clearances = score(episodes);
      std::vector<Episode> going_on;
      for (std::size_t n = 0; n < steps.size(); ++n) {
        Episode& episode = episodes[n];
        const bool flips = clearances[n] >= 0;
        const double gap = gap_at(clearances[n]);
        const double gain = flips ? 1 : std::exchange(episode.gap, gap) - gap;
        steps[n].reward = static_cast<float>(kRelax.flip_reward * gain - kRelax.move_penalty * changes[n]);
        episode.reward += steps[n].reward;
        if (flips && episode.is_from_row) offer(episode.point);
        if (!flips && episode.used.size() < most_steps_) {
          steps[n].next = state_of(going_on.emplace_back(std::move(episode)));
        } else if (rewards != nullptr) {
          rewards->push_back(episode.reward);
        }
        memory_.push_back(std::move(steps[n]));
      }
      episodes = std::move(going_on);
    }
  }

  void offer(const Point& flip) {
    if (!domain_.distance(flip).beats(best_)) return;
    const std::optional<Point> point = fitted(problem_, flip);
    if (!point || !domain_.distance(*point).beats(best_) || !problem_.is_valid(*point)) return;
    best_ = domain_.distance(*point);
    proposal_.candidates.assign({*point});
  }

  Problem& problem_;
  const Domain& domain_;
  std::span<const double> deviations_;
  std::vector<std::size_t> movable_;
  std::size_t most_steps_;
  double score_scale_ = 0;  ///< For an interval, whose margin has the model's own units.
  Random random_;
  Agent agent_;
  std::vector<Transition> memory_;
  std::vector<Point> points_;
  Proposal proposal_;
  Distance best_ = kNoDistance;
};

std::vector<std::size_t> movable_features(const Domain& domain) {
  std::vector<std::size_t> features;
  for (std::size_t i = 0; i < domain.axes.size(); ++i) {
    if (!domain.axes[i].is_fixed() || domain.axes[i].low != domain.axes[i].own) features.push_back(i);
  }
  for (std::size_t c = 0; c < domain.choices.size(); ++c) {
    const Choice& choice = domain.choices[c];
    if (choice.allowed_levels() > (choice.allows(choice.own) ? 1 : 0)) features.push_back(domain.axes.size() + c);
  }
  return features;
}

}  // namespace

Relax::Relax(const Space& space, const Dataset& data) : deviations_(space.numbers.size()) {
  const auto rows = static_cast<double>(data.size());
  for (std::size_t i = 0; i < deviations_.size(); ++i) {
    double sum = 0;
    double squares = 0;
    for (std::size_t row = 0; row < data.size(); ++row) {
      const double centred = data.numbers(row)[i] - space.numbers[i].median;
      sum += centred;
      squares += centred * centred;
    }
    const double variance = (squares - sum * sum / rows) / rows;
    deviations_[i] = variance > 0 ? std::sqrt(variance) : 1;
  }
}

Proposal Relax::propose(Problem& problem, std::vector<double>* rewards) const {
  std::vector<std::size_t> movable = movable_features(problem.domain());
  if (movable.empty()) return {};
  return polished(problem, Episodes(problem, deviations_, std::move(movable)).train(rewards), false);
}

}  // namespace elsewise
