#include "report/wording.h"

#include <gtest/gtest.h>

#include <limits>
#include <sstream>

#include "elsewise/explainer.h"
#include "report/letter_sentences.h"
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

  /// A letter's sentence for one of the last changes.
  std::string advised(std::size_t change = 0, const std::string& code = "en") {
    const Answer& answer = result.answers.at(0);
    return LetterSentences(description, Language(code), {}).change(answer, answer.changes.at(change), false).sentence;
  }

  std::string advised(double from, double to, const std::string& code = "en") {
    moved(from, to);
    return advised(0, code);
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

TEST_F(Wording, ACurrencySignGoesBeforeEachNumber) {
  ratio().unit = "$";
  EXPECT_EQ(moved(-50, 6250, 7000), "$6250 or somewhat more (now -$50).");
  description.rules.numbers = "1,234.5";
  EXPECT_EQ(moved(5000, 6250, {}, Range{6250, 7000}), "$6,250 or more, up to $7,000 (now $5,000).");
}

TEST_F(Wording, AnAdvisedNumberIsRoundedOnlyToOneThatIsAccepted) {
  ratio().decimals = 0;
  EXPECT_EQ(moved(40.4, 67.21), "67.21 (now 40).");
  EXPECT_EQ(moved(40.4, 67.21, 74), "68 or somewhat more (now 40).");
  EXPECT_EQ(moved(40.4, 67.21, 67.5), "67.3 or somewhat more (now 40).");
  EXPECT_EQ(moved(80, 67.81, 60), "67 or somewhat less (now 80).");
  EXPECT_EQ(advised(), "Lower the debt ratio from 80 to 67 or somewhat less.");
  EXPECT_EQ(moved(80, 0.3, 0), "0 (now 80).");
  description.rules.policies.emplace_back();
  EXPECT_EQ(moved(80, 67.81, 60), "67.81 or somewhat less (now 80).");
  EXPECT_EQ(advised(), "Lower the debt ratio from 80 to 67.81.");
}

TEST_F(Wording, ALetterWritesNumbersAsPeopleDo) {
  EXPECT_EQ(advised(0.9999999, 0.35), "Lower the debt ratio from about 1 to 0.35.");
  EXPECT_EQ(advised(0.3500412, 0.35), "Lower the debt ratio from about 0.35004 to 0.35.");
  EXPECT_EQ(advised(1234567.891, -123456), "Lower the debt ratio from about 1,234,568 to -123,456.");
  EXPECT_EQ(advised(2e-7, 1e17), "Raise the debt ratio from 0.0000002 to 100,000,000,000,000,000.");
  ratio().unit = "$";
  EXPECT_EQ(advised(-1234.25, 2000), "Raise the debt ratio from -$1,234.25 to $2,000.");
  EXPECT_EQ(advised(-1234.25, 2000, "de"), "The debt ratio: von -1.234,25 auf 2.000 $ erhöhen.");
  ratio().unit = "% a year";
  ratio().is_percent = true;
  EXPECT_EQ(advised(0.766126609, 0.35), "Lower the debt ratio from about 76.6% to 35% a year.");
  ratio().unit = "";
  EXPECT_EQ(advised(0.766126609, 0.35, "es"),
            "Reducir the debt ratio de aproximadamente un 76,6\u00A0% a un 35\u00A0%.");
}

TEST_F(Wording, AWholeNumberIsNotSomewhatLessAndAYearHasNoMark) {
  ratio().type = FeatureType::whole;
  moved(4, 2, 1);
  EXPECT_EQ(advised(), "Lower the debt ratio from 4 to 2.");
  ratio().low = 1990;
  ratio().high = 2026;
  EXPECT_EQ(advised(2001, 2015), "Raise the debt ratio from 2001 to 2015.");
}

TEST_F(Wording, LevelsAreTranslatedOnlyIfAllAreYesOrNo) {
  description.features.back().levels = {"NO", "Yes"};
  said({{"job", "NO", "Yes", {}}});
  EXPECT_EQ(advised(0, "de"), "The job: von „nein“ auf „ja“ ändern.");
  description.features.back().levels = {"NO", "SE"};
  said({{"job", "NO", "SE", {}}});
  EXPECT_EQ(advised(0, "de"), "The job: von „NO“ auf „SE“ ändern.");
}

TEST_F(Wording, TheRulesNumbersHoldInSentencesAndLetters) {
  description.rules.numbers = "1'234,5";
  EXPECT_EQ(moved(12345.5, 1000), "1'000 (now 12'345,5).");
  EXPECT_EQ(advised(), "Lower the debt ratio from 12'345,5 to 1'000.");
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
  EXPECT_EQ(advised(0),
            "Provide the debt ratio. The decision depends on its value: 35%, for example, would be enough with the "
            "other changes.");
  EXPECT_EQ(
      advised(1),
      R"(Provide the job. The decision depends on its value: "clerk", for example, would be enough with the other changes.)");
  std::ostringstream table;
  const auto writer = AnswerWriter::make(table, Format::text, description, options, rows.columns());
  writer->write(rows, std::vector(rows.size(), result));
  EXPECT_NE(table.str().find("ratio    (empty)  35%"), std::string::npos) << table.str();
}

}  // namespace
}  // namespace elsewise
