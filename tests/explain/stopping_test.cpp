// Stop reasons, counters, time limits and interrupts. Every clock here is fake.
#include <algorithm>
#include <set>
#include <stop_token>

#include "elsewise/explainer.h"
#include "explain/run_end.h"
#include "numeric/cbc.h"
#include "support.h"
#include "table/origin.h"

namespace elsewise {
namespace {

class Stopping : public testing::Test {
 protected:
  Stopping() {
    options.target = "approved";
    options.threads = 1;
    first.add_row(cells_of(rows, 0));
  }

  static Explainer loans(const Rules& rules = {}) {
    return {load_model(loan_file("model.onnx")), read_csv(loan_file("train.csv")), rules};
  }
  /// With only this, and so little of it, no rejected row has an answer.
  static Rules hopeless() {
    Rules rules;
    rules.actionable = {"amount"};
    rules.features["amount"].max_decrease = {5, false};
    rules.features["amount"].max_increase = {5, false};
    return rules;
  }
  /// Each look at the clock takes this long.
  void tick_by(double seconds) {
    options.clock = [this, seconds] { return seconds * looks++; };
  }

  Table rows = read_csv(loan_file("rejected.csv"));
  Table first{rows.columns()};
  Options options;
  int looks = 0;
};

TEST_F(Stopping, EachRowSaysWhyItEndedAndWhatItCost) {
  const Explainer explainer = loans(stated());
  const Explanation searched = explainer.explain(first, options).front();
  EXPECT_EQ(searched.stop_reason, StopReason::finished);
  EXPECT_GT(searched.work.passes, 0);
  EXPECT_GT(searched.work.lof_queries, 0);

  options.prove = true;
  const Explanation proved = explainer.explain(first, options).front();
  EXPECT_EQ(proved.stop_reason, StopReason::proved);
  EXPECT_GT(proved.work.passes, searched.work.passes);

  options.prove = false;
  options.lof.enabled = false;
  for (const Method method : {Method::live, Method::mip}) {
    options.method = method;
    const Explanation result = explainer.explain(first, options).front();
    EXPECT_EQ(result.stop_reason, method == Method::mip ? StopReason::proved : StopReason::finished);
    EXPECT_GT(result.work.nodes, 0);
    EXPECT_EQ(result.work.lof_queries, 0);
  }

  options.target = "declined";
  const Explanation already = explainer.explain(first, options).front();
  EXPECT_EQ(already.stop_reason, StopReason::settled);
  EXPECT_EQ(already.work, Work{});
}

TEST_F(Stopping, CountsDoNotDependOnThreadsOrCaches) {
  const Table data = read_csv(loan_file("train.csv"));
  Table many(data.columns());
  for (std::size_t row = 0; row < 24; ++row) many.add_row(cells_of(data, row));
  options.clock = [] { return 0.0; };
  options.options = 2;
  for (const Method method : {Method::search, Method::live}) {
    options.method = method;
    options.prove = method == Method::search;
    options.lof.neighbors = options.prove ? 20 : 2;
    options.threads = 1;
    const auto alone = loans().explain(many, options);
    options.threads = 0;
    const Explainer shared = loans();
    for (int round = 0; round < 2; ++round) {
      const auto together = shared.explain(many, options);
      for (std::size_t row = 0; row < many.size(); ++row) {
        EXPECT_EQ(together[row].work, alone[row].work) << row;
        EXPECT_EQ(together[row].stop_reason, alone[row].stop_reason) << row;
      }
    }
  }
}

TEST_F(Stopping, EveryMethodThatIteratesHeedsTheTimeLimit) {
  const Explainer explainer = loans();
  options.time_limit = 0.5;
  tick_by(1);
  for (const std::string_view word : method_names()) {
    options.method = method_named(word);
    if (options.method == Method::fimap) continue;
    const Explanation result = explainer.explain(first, options).front();
    EXPECT_EQ(result.stop_reason, StopReason::time_limit) << word;
    EXPECT_NE(result.note.find("the time limit cut the search short"), std::string::npos) << word;
  }
}

TEST_F(Stopping, AProofThatStaysOpenLeavesTimeForTheRanges) {
  options.norm = Norm::two;
  options.continuous = options.prove = true;
  options.gap = 0;
  options.time_limit = 1;
  tick_by(1e-3);
  const Explainer explainer = loans();
  ASSERT_EQ(explainer.explain(first, options).front().stop_reason, StopReason::time_limit);
  EXPECT_NEAR(looks, 1000, 20);

  looks = 0;
  options.ranges = true;
  const Explanation result = explainer.explain(first, options).front();
  EXPECT_LT(looks, 1020);
  EXPECT_EQ(result.note, "the time limit cut the proof short; the time limit cut the ranges short");
  const auto is_wide = [](const Change& change) { return change.range && change.range->low < change.range->high; };
  EXPECT_TRUE(std::ranges::any_of(result.answers.at(0).changes, is_wide));
}

TEST_F(Stopping, TheSearchForBlockersHasALimitOfItsOwn) {
  const Explainer explainer = loans(stated(hopeless()));
  options.prove = true;
  options.time_limit = 1;
  const auto blockers = [&] {
    return std::ranges::count(explainer.audit(all_at_once(first), "", options).figures, "blocker",
                              &Audit::Figure::section);
  };
  tick_by(0);
  const Explanation unhurried = explainer.explain(first, options).front();
  ASSERT_EQ(unhurried.status, Status::impossible);
  ASSERT_NE(unhurried.note.find("there is an answer"), std::string::npos);
  EXPECT_GT(blockers(), 0);

  // Find the last look of the proof: a clock that jumps any earlier leaves the row undecided.
  int jump = 0;
  options.clock = [&] { return looks++ < jump ? 0.0 : 100.0; };
  Explanation result;
  while (result.status != Status::impossible) {
    looks = 0;
    ++jump;
    result = explainer.explain(first, options).front();
  }
  // A jump just after the proof uses up the row's time, but not that of the advice, whose clock starts later.
  std::set<bool> is_advised;
  for (const int later : {0, 1, 2, 3}) {
    looks = -later;
    result = explainer.explain(first, options).front();
    is_advised.insert(result.note.find("there is an answer") != std::string::npos);
  }
  EXPECT_EQ(is_advised, (std::set{false, true}));
  EXPECT_TRUE(result.note.ends_with("within the time limit")) << result.note;
  looks = -3;
  const Audit hurried = explainer.audit(all_at_once(first), "", options);
  EXPECT_EQ(std::ranges::count(hurried.figures, "blocker", &Audit::Figure::section), 1);
  EXPECT_EQ(std::ranges::count(hurried.figures, "(not all were tried within the time limit)", &Audit::Figure::item), 1);
}

TEST_F(Stopping, AnInterruptEndsEveryStageAtOnce) {
  options.prove = options.ranges = true;
  options.options = 2;
  for (const Explainer& explainer : {loans(), loans(hopeless())}) {
    looks = 0;
    options.interrupt = {};
    tick_by(0);
    static_cast<void>(explainer.explain(first, options));
    const int all = looks;
    for (int twelfth = 0; twelfth <= 12; ++twelfth) {
      std::stop_source source;
      const int last = (all - 1) * twelfth / 12;
      looks = 0;
      options.interrupt = source.get_token();
      options.clock = [&] {
        if (looks++ == last) source.request_stop();
        return 0.0;
      };
      EXPECT_THROW(static_cast<void>(explainer.explain(first, options)), Interrupted);
      // Only a stage that starts its clock looks again.
      EXPECT_LE(looks, last + 3);
    }
  }
}

TEST_F(Stopping, AnInterruptNeedsNoTimeLimit) {
  std::stop_source source;
  options.interrupt = source.get_token();
  const Explainer explainer = loans();
  int reports = 0;
  options.method = Method::fimap;
  options.training_progress = [&](double /*share*/) {
    if (++reports == 3) source.request_stop();
  };
  EXPECT_THROW(static_cast<void>(explainer.explain(rows, options)), Interrupted);
  EXPECT_EQ(reports, 3);
  options.method = Method::search;
  EXPECT_THROW(static_cast<void>(explainer.audit(all_at_once(rows), "", options)), Interrupted);
  EXPECT_THROW(static_cast<void>(explainer.evaluate(rows, options)), Interrupted);
}

TEST(StoppingCbc, AnInterruptEndsTheBranching) {
  // No whole numbers make twice their sum odd, and branching needs about 2^40 nodes to see it.
  Milp milp;
  Sum twice;
  for (int i = 0; i < 81; ++i) twice.add(milp.add_binary("x" + std::to_string(i)), 2);
  milp.equal(twice, 81);
  // The looks are: the token's start, the first relaxation, and the branching.
  for (const int last : {2, 3}) {
    std::stop_source source;
    int looks = 0;
    const auto clock = [&] {
      if (++looks == last) source.request_stop();
      return 0.0;
    };
    EXPECT_THROW(solve_milp(milp, {.stop = StopToken(source.get_token(), clock, 1e6)}), Interrupted);
  }
}

TEST(RunEnd, GivesTheReasonAndTheNote) {
  const RandomData random(5, 1, 0);
  const auto said = [&](const RunEnd& end) { return std::pair(end.reason(), end.note(random.space, Spelling::flags)); };
  using Said = std::pair<StopReason, std::string>;
  EXPECT_EQ(said({.ending = {}, .found = 1}), Said(StopReason::finished, ""));
  EXPECT_EQ(said({.ending = {}, .has_no_more = true}),
            Said(StopReason::proved, "nothing within the rules is accepted"));
  EXPECT_EQ(said({.ending = {}, .wanted = 3, .found = 2, .optimal = 2, .has_no_more = true}),
            Said(StopReason::proved, "found 2 of the 3 options asked for, and no other exists"));
  EXPECT_EQ(said({.ending = {}, .wanted = 3, .found = 2, .optimal = 2}).first, StopReason::finished);
  EXPECT_EQ(said({.ending = {StopReason::time_limit}, .found = 1, .was_search_cut_short = true}),
            Said(StopReason::time_limit, "the time limit cut the proof short"));
  EXPECT_EQ(said({.ending = {.reason = StopReason::too_large, .neighbors = 2500}, .found = 1}),
            Said(StopReason::too_large, "2500 rows could be neighbours, too many for the program"));
  EXPECT_EQ(said({.ending = {}, .found = 1, .optimal = 1, .were_ranges_cut_short = true}),
            Said(StopReason::time_limit, "the time limit cut the ranges short"));
}

}  // namespace
}  // namespace elsewise
