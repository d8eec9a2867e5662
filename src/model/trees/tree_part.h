#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "model/model.h"

namespace elsewise {

/// Trees as a file has them.
struct SourceTrees {
  /// A value goes left if it passes.
  enum class Test { leaf, at_most, below, among };
  struct Vote {
    std::size_t output;
    double value;
  };
  struct Node {
    Test test = Test::leaf;
    std::size_t input = 0;
    double threshold = 0;
    std::vector<double> members;
    bool missing_goes_left = false;
    std::size_t left = 0;
    std::size_t right = 0;
    std::vector<Vote> votes;
  };

  std::vector<Map> inputs;  ///< Those of numbers are monotone.
  std::vector<Node> nodes;
  std::vector<std::size_t> roots;
  std::vector<double> base;  ///< By output.

  /// Throws InputError unless the nodes form trees, within the limit on depth, of finite values.
  void check() const;
};

class TreePart final : public Part {
 public:
  /// An input that is tested for membership becomes a category in the `signature`. Throws InputError.
  TreePart(SourceTrees trees, Signature& signature);

  [[nodiscard]] const SourceTrees& trees() const { return trees_; }

  [[nodiscard]] std::size_t outputs() const override { return trees_.base.size(); }
  [[nodiscard]] std::span<const Map> maps() const override { return trees_.inputs; }
  [[nodiscard]] Traits traits() const override { return {.has_steps = true, .has_bounds = true}; }
  [[nodiscard]] Structure structure() const override { return Structure::trees; }
  [[nodiscard]] std::vector<std::string> describe() const override;
  [[nodiscard]] std::unique_ptr<BoundPart> bind(const Binding& binding) const override;

 private:
  SourceTrees trees_;
};

/// A model of just these trees. Throws InputError.
std::shared_ptr<Model> tree_model(Outline outline, SourceTrees trees);

}  // namespace elsewise
