#include "space/rules/keys.h"

#include <gtest/gtest.h>

#include "space/rules/rules_text.h"

namespace elsewise {
namespace {

constexpr std::string_view kEveryKey = R"(
infer = false
outcome = "approval"
numbers = "1.234,5"
footer = "Two\nlines"
reasons = { use = { code = 12, text = "Too much in use", features = ["a"] } }
overshoot = 0.25
max_changes = 2
frozen = ["a"]
actionable = ["b"]
scale = "mad"
together = [["a", "b"]]
derived = { c = "a + b" }
one_hot = [{ name = "g", columns = ["x", "y"], dropped = "z" }]
require = [{ that = "a > 1", if = "b > 2" }]
policy = [{ that = "a > 3", label = "the policy" }]
link = [{ terms = { a = 1, b = -2 }, on = "changes", min = 0, max = 4 }]
[features.a]
type = "whole"
label = "the first"
unit = "EUR"
order = ["low", "high"]
direction = "down"
min = 1
max = 9
max_increase = "20%"
max_decrease = 3
step = 2
digits = 3
fill = true
percent = true
decimals = 0
multiple_of = 5
values = [1, 3]
levels = { low = "little" }
special = [-9]
allowed = []
moves = { low = ["high"] }
cost = { up = 2, down = 3 }
)";

TEST(RuleKeys, EachSurvivesBeingWrittenAndReadAgain) {
  const std::string text = rules_as_text(parse_rules(kEveryKey, "rules"));
  const Rules again = parse_rules(text, "rules");
  for (const RulesKey& key : kRulesKeys) EXPECT_TRUE(key.is_given(again)) << key.name;
  for (const FeatureKey& key : kFeatureKeys) EXPECT_TRUE(key.is_given(again.features.at("a"))) << key.name;
  EXPECT_EQ(rules_as_text(again), text);
}

TEST(RuleKeys, EachHasAFieldOfItsOwn) {
  const FeatureRules all = parse_rules(kEveryKey, "rules").features.at("a");
  for (const FeatureKey& key : kFeatureKeys) {
    FeatureRules one;
    key.copy(all, one);
    for (const FeatureKey& other : kFeatureKeys) EXPECT_EQ(other.is_given(one), other.name == key.name) << key.name;
  }
}

}  // namespace
}  // namespace elsewise
