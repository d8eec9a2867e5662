#include "model/formats/file/read_maps.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "model/formats/file/bins.h"
#include "model/formats/file/words.h"
#include "numeric/norm.h"

namespace elsewise::model_file {
namespace {

bool are_finite(std::span<const double> values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

std::shared_ptr<const Piecewise> read_pieces(const Field& step) {
  step.allow({"step", "breaks", "polynomials"});
  auto pieces = std::make_shared<Piecewise>();
  const std::vector<double>& breaks = pieces->breaks = step["breaks"].numbers();
  step["breaks"].require(
      !breaks.empty() && are_finite(breaks) && std::ranges::adjacent_find(breaks, std::greater_equal()) == breaks.end(),
      "must be one or more finite numbers that rise strictly");
  const std::vector<Field> polynomials = step["polynomials"].items();
  step["polynomials"].require(polynomials.size() == breaks.size() + 1, "must be one more than the breaks");
  for (const Field& polynomial : polynomials) {
    const std::vector<double> terms = polynomial.numbers();
    const bool is_gap = terms.size() == 1 && std::isnan(terms[0]);
    polynomial.require(is_gap || (!terms.empty() && terms.size() <= 4 && are_finite(terms)),
                       "must be one to four finite numbers, or a single null");
    std::ranges::copy(terms, pieces->polynomials.emplace_back().begin());
  }
  return pieces;
}

Step read_step(const Field& field) {
  Step step{static_cast<Step::Kind>(field["step"].word(kStepKinds))};
  if (step.kind == Step::Kind::pieces) {
    step.pieces = read_pieces(field);
  } else if (step.kind == Step::Kind::clip) {
    field.allow({"step", "low", "high"});
    step.operand = field["low"].number();
    step.upper = field["high"].number();
    field.require(step.operand <= step.upper && step.operand < kInfinity && step.upper > -kInfinity,
                  R"(there must be a number from "low" to "high")");
  } else if (has_operand(step.kind)) {
    field.allow({"step", "by"});
    step.operand = field["by"].finite();
    field["by"].require(step.kind != Step::Kind::divide || step.operand != 0, "must not be 0");
  } else {
    field.allow({"step"});
  }
  return step;
}

Map read_map(const Field& field, const Signature& signature) {
  field.allow({"column", "level", "levels", "codes", "missing", "missing_output", "steps"});
  Map map{field["column"].place(signature.inputs.size())};
  const ModelInput& column = signature.inputs[map.input];
  field.require(!field.has("level") || !field.has("codes"), R"(may have "level" or "codes", but not both)");
  if (field.has("levels")) {
    field["levels"].require(column.storage == Storage::text && column.levels.empty(),
                            "needs a column of text that lists no levels itself");
    map.levels = field["levels"].distinct_texts(limits::kLevels);
  }
  if (field.has("level")) {
    map.level = static_cast<int>(field["level"].place(column.levels.size()));
  } else if (field.has("codes")) {
    field["codes"].require(has_levels(column), "its column is a number, which has no levels");
    map.codes = field["codes"].numbers(column.levels.size() + map.levels.size() + 1);
  } else {
    field.require(column.storage != Storage::text, R"(its column is text, so it needs "level" or "codes")");
  }
  field.require(!field.has("missing") || !field.has("missing_output"),
                R"(may have "missing" or "missing_output", but not both)");
  if (field.has("missing")) map.when_missing = field["missing"].number();
  if (field.has("missing_output")) map.missing_output = field["missing_output"].number();
  map.steps = read_steps(field);
  return map;
}

}  // namespace

Steps read_steps(const Field& owner) {
  Steps steps;
  if (!owner.has("steps")) return steps;
  for (const Field& step : owner["steps"].items(limits::kSteps)) steps.push_back(read_step(step));
  return steps;
}

std::vector<Map> read_maps(const Field& list, const Signature& signature) {
  std::vector<Map> maps;
  for (const Field& map : list.items(limits::kPartInputs)) maps.push_back(read_map(map, signature));
  return maps;
}

}  // namespace elsewise::model_file
