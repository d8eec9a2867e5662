#include "model/model.h"

#include <algorithm>
#include <cmath>

#include "elsewise/error.h"
#include "elsewise/model.h"
#include "table/limits.h"

namespace elsewise {
namespace {

/// Data rows on which float32 is compared with double.
constexpr std::size_t kRoundingSample = 128;

}  // namespace

void BoundModel::measure_rounding(Scorer& scorer, std::size_t outputs, const Dataset& data) {
  std::vector<double> exact(outputs);
  std::vector<double> errors;
  Point point;
  for (std::size_t row = 0; row < data.size(); row += 1 + data.size() / kRoundingSample) {
    data.copy(row, point);
    scorer.score_exactly(point, exact);
    errors.push_back(scorer.rounding_error(point, exact));
  }
  std::ranges::sort(errors);
  if (std::isinf(errors.back())) throw InputError("the model's scores on the data overflow float32");
  rounding_error_ = errors[(errors.size() - 1) * 3 / 4];
}

void Model::rename_classes(std::vector<std::string> classes) {
  if (classes.size() != outline_.classes.size())
    throw InputError("the classes' names are not as many as the model has classes");
  outline_.classes = std::move(classes);
}

std::optional<ModelOutput> stated_output(const Model& model) {
  const Scores scores = model.outline().scores;
  if (scores == Scores::raw || scores == Scores::unknown) return std::nullopt;
  return scores == Scores::values || scores == Scores::logarithms ? ModelOutput::value : ModelOutput::probability;
}

std::vector<std::string> numbered_classes(std::size_t outputs) {
  limits::kClasses.check(outputs);
  std::vector<std::string> classes;
  while (classes.size() < std::max<std::size_t>(2, outputs)) classes.push_back(std::to_string(classes.size()));
  return classes;
}

}  // namespace elsewise
