// Writes the nodes of a certificate's proofs, as docs/internals/certificate-format.md has them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "certificate/scope.h"

namespace elsewise::certificate {

/// What a tree is charged, in units, for a number above a value or for a level.
struct Charge {
  std::size_t tree;
  std::size_t feature;
  double at;
  std::int64_t amount;
};

/// One of a link, a Phase and a Margin.
struct Term {
  std::optional<std::size_t> link{};
  std::optional<Phase> phase{};
  std::optional<Margin> margin{};
  double weight = 1;
  std::optional<std::string> slopes{};  ///< For a model with a network: a byte for each ReLU.
  double unit = 0;
  std::vector<Charge> charges{};  ///< By tree.
};

struct Bound {
  std::vector<Term> terms;
  double price = 0;
  double change_price = 0;
  bool closes = false;
  std::vector<Drop> dropped{};  ///< Otherwise.
};

class ProofText {
 public:
  /// By feature: the certificate's place for each of a category's levels. It is empty for a number.
  explicit ProofText(std::vector<std::vector<int>> places) : places_(std::move(places)) {}

  void far() { add("{}"); }
  void split(std::size_t number, double at);
  void split_levels(std::size_t category, const Side& first);
  /// Into the empty cell and the filled ones.
  void split_fill(std::size_t feature);
  void split_class(std::size_t model);
  void split_relu(const Phase& phase);
  void drop(std::span<const Drop> drops);
  void bound(const Bound& bound);

  [[nodiscard]] std::size_t size() const { return nodes_.size(); }
  /// The nodes so far, as a list. The next one starts another proof.
  std::string take();
  /// Those of all its proofs, as a list.
  [[nodiscard]] std::string cuts() const { return "[" + cuts_ + "]"; }
  /// A number as it is, or a level's place.
  [[nodiscard]] double value_of(std::size_t feature, double value) const {
    return places_[feature].empty() ? value : places_[feature][static_cast<std::size_t>(value)];
  }

 private:
  void add(const std::string& node);
  [[nodiscard]] std::string text_of(std::span<const Drop> drops) const;
  std::string text_of(const Term& term);
  std::size_t cut_of(const Charge& charge);

  std::vector<std::vector<int>> places_;
  std::string nodes_;
  std::string cuts_;
  std::map<std::pair<std::size_t, double>, std::size_t> known_cuts_;
};

}  // namespace elsewise::certificate
