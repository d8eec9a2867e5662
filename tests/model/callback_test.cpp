#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "elsewise/explainer.h"
#include "support.h"

namespace elsewise {
namespace {

Table table_of(const std::vector<std::vector<std::string>>& rows) {
  Table table({"a", "b", "home"});
  for (const auto& row : rows) table.add_row(row);
  return table;
}

using RowFunction = std::function<double(double a, double b, std::string_view home)>;

Explainer explainer_of(const RowFunction& function, ModelOutput output = ModelOutput::logit, const Rules& rules = {}) {
  Callback callback{{{"a", false, true}, {"b"}, {"home", true}}, {"0", "1"}, output, nullptr};
  callback.score = [function](std::span<const Callback::Values> columns, std::span<double> outputs) {
    for (std::size_t r = 0; r < outputs.size(); ++r) {
      outputs[r] = function(columns[0].numbers[r], columns[1].numbers[r], columns[2].texts[r]);
    }
  };
  return {make_model(callback), table_of({{"0", "0", "rent"}, {"10", "10", "own"}, {"0", "10", "rent"}}),
          stated(rules)};
}

Explanation explain_one(const Explainer& explainer, Options options = {}, const std::string& a = "2") {
  if (options.target.empty()) options.target = "1";
  options.continuous = true;
  options.lof.enabled = false;
  return explainer.explain(table_of({{a, "1", "rent"}}), options).at(0);
}

TEST(Callback, ASmoothModelIsSolvedInEveryNorm) {
  const Explainer explainer = explainer_of([](double a, double b, auto) { return a + 2 * b - 10; });
  for (const auto& [norm, distance] :
       {std::pair(Norm::one, 0.3), {Norm::two, 0.6 / std::sqrt(5.0)}, {Norm::infinity, 0.2}}) {
    Options options;
    options.norm = norm;
    EXPECT_NEAR(explain_one(explainer, options).answers.at(0).distance, distance, 1e-4);
  }
}

TEST(Callback, StepsWithNoSlopeAreSolved) {
  // Neither change helps alone, and the far corner is a decoy.
  const auto steps = [](double a, double b, auto) { return (a > 3.3 && b > 2.7) || b > 9 ? 1.0 : -1.0; };
  EXPECT_NEAR(explain_one(explainer_of(steps)).answers.at(0).distance, 0.13 + 0.17, 1e-3);
}

TEST(Callback, ChangesACategoryAndKeepsTheRules) {
  Rules rules;
  rules.features["b"].max = 2;
  const auto model = [](double, double b, std::string_view home) { return b + (home == "own" ? 5 : 0); };
  Options options;
  options.target = "6.5..";
  const Answer answer = explain_one(explainer_of(model, ModelOutput::value, rules), options).answers.at(0);
  EXPECT_EQ(answer.cells[2], "own");
  EXPECT_NEAR(answer.distance, 2.05, 1e-4);
}

TEST(Callback, SeesAMissingCellAsNaN) {
  const Explainer explainer = explainer_of([](double a, double b, auto) { return b - (std::isnan(a) ? 7 : 3); });
  const Answer answer = explain_one(explainer, {}, "").answers.at(0);
  EXPECT_EQ(answer.cells[0], "");
  EXPECT_NEAR(answer.distance, 0.6, 1e-4);
}

TEST(Callback, FaultsAndRefusalsReachTheCaller) {
  EXPECT_THROW(explain_one(explainer_of([](auto...) -> double { throw std::domain_error("mine"); })),
               std::domain_error);
  EXPECT_THROW(explain_one(explainer_of([](auto...) { return std::nan(""); })), InputError);
  Options options;
  options.prove = true;
  EXPECT_THROW(explain_one(explainer_of([](auto...) { return 1.0; }), options), InputError);
  EXPECT_THROW(make_model({}), InputError);
}

}  // namespace
}  // namespace elsewise
