#include "methods/papers/live/supports.h"

#include <algorithm>
#include <span>

#include "methods/papers/live/constants.h"
#include "numeric/vectors.h"
#include "space/domain/wires.h"

namespace elsewise {
namespace {

class Supports {
 public:
  Supports(const Domain& domain, std::size_t most) : domain_(domain), first_level_(level_wires(domain)) {
    for (std::size_t feature = 0; feature < domain.features(); ++feature) {
      const bool is_number = feature < domain.axes.size();
      const Axis* axis = is_number ? &domain.axes[feature] : nullptr;
      const Choice* choice = is_number ? nullptr : &domain.choices[feature - domain.axes.size()];
      if (is_number ? !axis->allows(axis->own) : !choice->allows(choice->own)) {
        chosen_.push_back(feature);
      } else if (is_number ? !axis->is_fixed() : choice->allowed_levels() > 1) {
        free_.push_back(feature);
      }
    }
    places_ = std::min(most - std::min(most, chosen_.size()), free_.size());
  }

  /// A cap that does not bind gives one support, which gains nothing.
  [[nodiscard]] bool are_worth_listing() const {
    double count = 1;
    for (std::size_t k = 0; k < places_; ++k)
      count *= static_cast<double>(free_.size() - k) / static_cast<double>(k + 1);
    return places_ < free_.size() && count <= kLive.most_supports;
  }

  std::vector<Domain> reaching(const DenseLayer<double>& piece, std::size_t scores) {
    std::vector<double> row = domain_.row.numbers;
    row.resize(piece.inputs);
    set_levels(domain_.row.levels, first_level_, row.data());
    std::vector<double> values(piece.bias.begin(), piece.bias.end());
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (row[i] != 0) add_scaled(values, row[i], std::span(piece.weights).subspan(i * piece.stride(), piece.stride()));
    }
    std::vector<double> best;
    gains_.resize(domain_.features());
    for (std::size_t face = scores; face < piece.outputs; ++face) {
      if (values[face] >= 0) continue;
      best.push_back(values[face] + kLiveSlack.outside_face);
      for (std::size_t feature = 0; feature < gains_.size(); ++feature)
        gains_[feature].push_back(gain(piece, face, feature));
    }
    for (const std::size_t feature : chosen_) add_scaled(best, 1, gains_[feature]);
    choose(0, places_, best);
    return std::move(found_);
  }

 private:
  /// The most that a feature can raise a face.
  [[nodiscard]] double gain(const DenseLayer<double>& piece, std::size_t face, std::size_t feature) const {
    if (feature < domain_.axes.size()) {
      const Axis& axis = domain_.axes[feature];
      const double slope = piece.weight(feature, face);
      return slope == 0 ? 0 : slope * ((slope > 0 ? axis.high : axis.low) - axis.own);
    }
    const std::size_t c = feature - domain_.axes.size();
    const Choice& choice = domain_.choices[c];
    double most = -kInfinity;
    for (int level = 0; level < std::ssize(choice.length); ++level) {
      if (choice.allows(level)) most = std::max(most, piece.weight(first_level_[c] + level, face));
    }
    return most - piece.weight(first_level_[c] + choice.own, face);
  }

  /// `best` is the most that the chosen features can make of each face that the row breaks.
  void choose(std::size_t from, std::size_t places, const std::vector<double>& best) {
    if (places == 0) {
      if (std::ranges::none_of(best, [](double value) { return value < 0; })) keep_chosen();
      return;
    }
    std::vector<double> raised;
    for (std::size_t k = from; k + places <= free_.size(); ++k) {
      raised = best;
      add_scaled(raised, 1, gains_[free_[k]]);
      chosen_.push_back(free_[k]);
      choose(k + 1, places - 1, raised);
      chosen_.pop_back();
    }
  }

  void keep_chosen() {
    Domain& part = found_.emplace_back(domain_);
    for (const std::size_t feature : free_) {
      if (std::ranges::count(chosen_, feature) > 0) continue;
      if (feature < part.axes.size()) {
        part.axes[feature].low = part.axes[feature].high = part.axes[feature].own;
        continue;
      }
      Choice& choice = part.choices[feature - part.axes.size()];
      for (int level = 0; level < std::ssize(choice.length); ++level) {
        if (level != choice.own) choice.length[level] = kInfinity;
      }
    }
  }

  const Domain& domain_;
  std::vector<std::size_t> first_level_;
  std::vector<std::size_t> chosen_;  ///< It starts with the features that must change.
  std::vector<std::size_t> free_;
  std::size_t places_ = 0;
  std::vector<std::vector<double>> gains_;  ///< By feature, and then by broken face.
  std::vector<Domain> found_;
};

}  // namespace

std::optional<std::vector<Domain>> split_by_support(const Domain& domain, const DenseLayer<double>& piece,
                                                    std::size_t scores) {
  Supports supports(domain, std::min(domain.features(), domain.most_changes()));
  if (!supports.are_worth_listing()) return std::nullopt;
  return supports.reaching(piece, scores);
}

}  // namespace elsewise
