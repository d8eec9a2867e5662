#include "report/wording.h"

#include <gtest/gtest.h>

#include <limits>
#include <sstream>

#include "elsewise/explainer.h"
#include "elsewise/letters.h"
#include "support.h"

namespace elsewise {
namespace {

/// A real answer, whose changes a test replaces with its own.
class Wording : public testing::Test {
 protected:
  Wording() {
    options.target = "approved";
    options.threads = 1;
    const Explainer explainer(load_model(loan_file("model.onnx")), read_csv(loan_file("train.csv")));
    result = explainer.explain(rows, options).front();
    description.features = {
        {.name = "ratio", .levels = {}, .histogram = {}, .label = "the debt ratio", .unit = ""},
        {.name = "job", .type = FeatureType::category, .levels = {}, .histogram = {}, .label = "the job", .unit = ""}};
  }

  Description::Feature& ratio() { return description.features.front(); }

  std::string said(std::vector<Change> changes) {
    result.answers.at(0).changes = std::move(changes);
    result.answers.at(0).consequences.clear();
    return sentences(description, options, result).front();
  }

  /// The words after "is" for one change of the ratio.
  std::string moved(double from, double to, std::optional<double> further = {}, std::optional<Range> range = {}) {
    const std::string sentence = said({{"ratio", from, to, range, further}});
    return sentence.substr(sentence.find(" is ") + 4);
  }

  /// Whether the letter for the last changes has these words.
  bool letter_has(std::string_view words, Format format = Format::text) {
    const Letters letters(default_letter(format), description, options, rows.columns());
    return letters.letter(rows, 0, result, {}).find(words) != std::string::npos;
  }

  Table rows = read_csv(loan_file("rejected.csv"));
  Options options;
  Description description;
  Explanation result;
};

TEST_F(Wording, APercentageHasTheDigitsOfItsNumber) {
  ratio().is_percent = true;
  EXPECT_EQ(moved(0.5, 0.07), "7% (now 50%).");
  EXPECT_EQ(moved(-1e-7, 12.34567), "1234.567% (now -0.00001%).");
  EXPECT_EQ(moved(3, 0), "0% (now 300%).");
  ratio().unit = "%";
  EXPECT_EQ(moved(0.5, 0.35), "35% (now 50).");
}

TEST_F(Wording, AnAdvisedNumberIsRoundedOnlyToOneThatIsAccepted) {
  ratio().decimals = 0;
  EXPECT_EQ(moved(40.4, 67.21), "67.21 (now 40).");
  EXPECT_EQ(moved(40.4, 67.21, 74), "68 or somewhat more (now 40).");
  EXPECT_EQ(moved(40.4, 67.21, 67.5), "67.3 or somewhat more (now 40).");
  EXPECT_EQ(moved(80, 67.81, 60), "67 or somewhat less (now 80).");
  EXPECT_TRUE(letter_has("Lower the debt ratio from 80 to 67 or somewhat less."));
  description.rules.policies.emplace_back();
  EXPECT_EQ(moved(80, 67.81, 60), "67.81 or somewhat less (now 80).");
}

TEST_F(Wording, DecimalsAreThoseOfThePercentageAndHideNoChange) {
  ratio().is_percent = true;
  ratio().decimals = 1;
  EXPECT_EQ(moved(0.41237, 0.35), "35.0% (now 41.2%).");
  EXPECT_EQ(moved(0.41237, 0.35078, 0.3), "35.0% or somewhat less (now 41.2%).");
  EXPECT_EQ(moved(0.35012, 0.35), "35.0% (now 35.01%).");
}

TEST_F(Wording, ARangeIsRoundedInwardsAndReplacesTheOvershoot) {
  ratio().decimals = 0;
  EXPECT_EQ(moved(40, 67.2, 74, Range{67.2, 90.9}), "67.2 or more, up to 90 (now 40).");
  EXPECT_EQ(moved(40, 67.2, 74, Range{60.1, 90.9}), "between 61 and 90 (now 40).");
  EXPECT_EQ(moved(40, 67.2, 74, Range{67.2, 67.2}), "67.2 (now 40).");
}

TEST_F(Wording, AnEmptyCellIsToBeProvided) {
  ratio().is_percent = true;
  const Change number{"ratio", std::numeric_limits<double>::quiet_NaN(), 0.35, {}, {}, true};
  const Change level{"job", "", "clerk", {}, {}, true};
  EXPECT_EQ(said({number}), "Accepted if you provide the debt ratio: 35% would be enough.");
  EXPECT_EQ(said({number, {"job", "none", "clerk", {}}}),
            R"(Accepted if the job is "clerk" (now "none") and you provide the debt ratio: 35% would be enough.)");
  EXPECT_EQ(said({number, level}),
            R"(Accepted if you provide the debt ratio and the job: 35% and "clerk" would be enough.)");
  EXPECT_TRUE(letter_has("  - Provide the debt ratio: 35% would be enough.\n  - Provide the job: \"clerk\" would be"));
  EXPECT_TRUE(letter_has("<li>Provide the debt ratio: <b>35%</b> would be enough.</li>", Format::html));
  std::ostringstream table;
  const auto writer = AnswerWriter::make(table, Format::text, description, options, rows.columns());
  writer->write(rows, std::vector(rows.size(), result));
  EXPECT_NE(table.str().find("ratio    (empty)  35%"), std::string::npos) << table.str();
}

}  // namespace
}  // namespace elsewise
