#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "model/input_wire.h"
#include "model/model.h"

namespace elsewise {

/// Trees as a file has them.
struct SourceTrees {
  struct Input {
    InputWire wire;
    std::vector<Step> steps;
  };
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

  std::vector<Input> inputs;
  std::vector<Node> nodes;
  std::vector<std::size_t> roots;
  std::vector<double> base;  ///< By output.

  /// Throws InputError unless the nodes form trees, within the limit on depth, of finite values.
  void check() const;
};

class TreeModel final : public Model {
 public:
  /// An input that is tested for membership becomes a category. Throws InputError.
  TreeModel(Outline outline, SourceTrees trees);

  [[nodiscard]] Structure structure() const override { return Structure::trees; }
  [[nodiscard]] std::vector<std::string> describe() const override;
  [[nodiscard]] std::unique_ptr<BoundModel> bind(const Space& space, const Dataset& data,
                                                 std::span<const std::size_t> missing) const override;

 private:
  SourceTrees trees_;
};

}  // namespace elsewise
