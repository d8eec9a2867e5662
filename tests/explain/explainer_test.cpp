#include "elsewise/explainer.h"

#include <atomic>
#include <sstream>
#include <stdexcept>
#include <thread>

#include "elsewise/report.h"
#include "support.h"

namespace elsewise {
namespace {

class Loan : public testing::Test {
 protected:
  Loan() { options.target = "approved"; }

  static Explainer explainer(const Rules& rules = {}) {
    return {load_model(loan_file("model.onnx")), read_csv(loan_file("train.csv")), rules};
  }

  [[nodiscard]] std::string csv(const Explainer& prepared) const {
    std::ostringstream out;
    write_answers(out, Format::csv, prepared.describe(), options, rows, prepared.explain(rows, options));
    return out.str();
  }

  Table rows = read_csv(loan_file("rejected.csv"));
  Options options;
};

TEST_F(Loan, TakesRulesAsAStruct) {
  Rules rules;
  rules.actionable = {"amount", "open_debts"};
  rules.features["amount"].step = 1000;
  options.lof.enabled = false;
  for (const Explanation& result : explainer(rules).explain(rows, options)) {
    ASSERT_EQ(result.status, Status::found);
    EXPECT_GT(result.answers[0].after, 0.5);
    for (const Change& change : result.answers[0].changes) {
      if (change.feature == "open_debts") continue;
      EXPECT_EQ(change.feature, "amount");
      EXPECT_EQ(std::fmod(std::get<double>(change.to) - std::get<double>(change.from), 1000), 0);
    }
  }
  rules.features["amuont"].min = 0;
  EXPECT_THROW(explainer(rules), InputError);
}

TEST_F(Loan, AnotherModelBindsAnswersAndOnlyTodaysRejectsARow) {
  const auto model = load_model(loan_file("model.onnx"));
  const auto with = [&](OtherModel::Role role) {
    const OtherModel strict{.name = "strict", .model = model, .role = role, .threshold = 0.9};
    return Explainer(model, read_csv(loan_file("train.csv")), {}, {}, nullptr, {strict});
  };
  options.lof.enabled = false;
  for (const Explanation& result : with(OtherModel::Role::robust_to).explain(rows, options))
    EXPECT_GT(result.answers.at(0).after, 0.9);

  const Answer nearest = explainer().explain(rows, options).front().answers.at(0);
  ASSERT_LT(nearest.after, 0.9);
  Table between(rows.columns());
  between.add_row(nearest.cells);
  EXPECT_EQ(with(OtherModel::Role::robust_to).explain(between, options).front().status, Status::already);
  const Explanation today = with(OtherModel::Role::also).explain(between, options).front();
  EXPECT_EQ(today.status, Status::found);
  EXPECT_EQ(today.rejected_by, std::vector<std::string>{"strict"});
}

TEST_F(Loan, ARowOutOfTimeSaysSo) {
  std::atomic<int> ticks = 0;
  options.clock = [&] { return ticks++; };
  options.time_limit = 0.5;
  for (const Explanation& result : explainer().explain(rows, options)) {
    EXPECT_TRUE(result.status == Status::found || result.status == Status::not_found);
    EXPECT_NE(result.note.find("time limit"), std::string::npos);
  }
}

TEST_F(Loan, AProofOutOfTimeKeepsItsAnswerAndATrueBound) {
  options.norm = Norm::two;
  options.continuous = true;
  options.prove = true;
  options.gap = 1e-9;
  options.threads = 1;
  options.time_limit = 0.05;
  int ticks = 0;
  options.clock = [&] { return 5e-5 * ticks++; };
  for (const Explanation& result : explainer().explain(rows, options)) {
    ASSERT_EQ(result.status, Status::found);
    EXPECT_GT(result.lower_bound, 0);
    EXPECT_LT(result.lower_bound, result.answers[0].distance);
    EXPECT_NE(result.note.find("time limit"), std::string::npos);
  }
}

TEST_F(Loan, ProgressCountsRowsAndMayEndTheRun) {
  std::vector<std::size_t> counts;
  options.progress = [&](std::size_t done) { counts.push_back(done); };
  EXPECT_EQ(explainer().explain(rows, options).size(), 4);
  EXPECT_EQ(counts, (std::vector<std::size_t>{1, 2, 3, 4}));
  options.progress = [](std::size_t /*done*/) { throw std::domain_error("stop"); };
  EXPECT_THROW(static_cast<void>(explainer().explain(rows, options)), std::domain_error);
}

TEST_F(Loan, ExpressionsFromAStructAreObeyedAndSaved) {
  Rules rules;
  rules.scale = Scale::percentile;
  rules.together = {{"savings", "housing"}};
  rules.derived["age"] = "old(age) + years_employed - old(years_employed)";
  rules.actionable = {"years_employed", "amount", "months"};
  rules.features["years_employed"].min = 15;
  rules.features["months"].values = {24, 36};
  rules.features["amount"].multiple_of = 250;
  rules.features["savings"].levels["none"] = R"(no "savings")";
  rules.requirements.push_back({.that = "amount <= 0.3 * income", .when = R"(housing != "own")"});
  rules.policies.push_back({.that = "months <= 36", .label = "the term"});
  options.lof.enabled = false;
  const Explainer given = explainer(rules);
  const Explanation first = given.explain(rows, options).front();
  EXPECT_EQ(first.broken_policies, std::vector<std::string>{"the term"});
  ASSERT_EQ(first.answers.size(), 1);
  ASSERT_EQ(first.answers[0].consequences.size(), 1);
  // The row is 25, with 2 years in the job.
  EXPECT_EQ(first.answers[0].consequences[0].to, Value(38.0));

  const Explainer read_back = explainer(parse_rules(given.describe().rules.text, "saved"));
  std::ostringstream before;
  std::ostringstream after;
  write_description(before, given.describe());
  write_description(after, read_back.describe());
  EXPECT_EQ(before.str(), after.str());
  EXPECT_EQ(csv(given), csv(read_back));
}

TEST_F(Loan, RulesFromAStructAreSavedWithTheAnswers) {
  Rules rules = read_rules(loan_file("rules.toml"));
  EXPECT_EQ(explainer(rules).describe().rules.text, rules.text);
  rules.scale = Scale::mad;
  rules.max_changes = 2;
  rules.features["amount"].max_decrease = {100.0 / 3, true};
  rules.features["income"].cost = {0.1, 3};
  rules.features["housing"].moves.emplace()["rent"] = {"own"};
  rules.links.push_back({{{"amount", 1}, {"income", -0.7}}, true, std::nullopt, 1e-3});
  const Explainer changed = explainer(rules);
  const Rules saved = parse_rules(changed.describe().rules.text, "saved");
  EXPECT_EQ(saved.features.at("amount").max_decrease.value_or(Amount()).value, 100.0 / 3);
  std::ostringstream given;
  std::ostringstream read_back;
  write_description(given, changed.describe());
  write_description(read_back, explainer(saved).describe());
  EXPECT_EQ(given.str(), read_back.str());
  EXPECT_EQ(csv(changed), csv(explainer(saved)));
}

/// Every threaded path at once, on caches that are cold.
TEST_F(Loan, SurvivesManyCallersWithOtherJobs) {
  const auto job = [&](const Explainer& shared, int kind, int threads) {
    Options own = options;
    own.threads = threads;
    own.method = kind == 1 ? Method::live : Method::search;
    own.prove = own.ranges = kind == 2;
    own.lof.neighbors = kind == 3 ? 5 : 20;
    std::ostringstream out;
    if (kind == 4) {
      write_audit(out, Format::json, shared.describe(), own, shared.audit(all_at_once(rows), "housing", own));
    } else {
      write_answers(out, Format::json, shared.describe(), own, rows, shared.explain(rows, own));
    }
    return out.str();
  };
  constexpr int kKinds = 5;
  std::vector<std::string> alone(kKinds);
  for (int kind = 0; kind < kKinds; ++kind) alone[kind] = job(explainer(), kind, 1);
  for (int round = 0; round < 3; ++round) {
    const Explainer shared = explainer();
    std::vector<std::jthread> callers(2 * alone.size());
    for (int c = 0; c < std::ssize(callers); ++c)
      callers[c] = std::jthread([&, c] { EXPECT_EQ(job(shared, c % kKinds, 0), alone[c % kKinds]); });
  }
}

TEST_F(Loan, CallersMayShareAnExplainer) {
  options.options = 3;
  const Rules rules = read_rules(loan_file("rules.toml"));
  const Explainer shared = explainer(rules);
  std::vector<std::string> results(4);
  {
    std::vector<std::jthread> callers;
    callers.reserve(results.size());
    for (std::string& result : results) callers.emplace_back([&] { result = csv(shared); });
  }
  options.threads = 1;
  for (const std::string& result : results) EXPECT_EQ(result, csv(explainer(rules)));
}

}  // namespace
}  // namespace elsewise
