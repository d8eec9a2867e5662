#include "table/message.h"

#include <gtest/gtest.h>

#include "table/limits.h"

namespace elsewise {
namespace {

TEST(Message, SpellsEachFormOfMark) {
  const Message message(R"(`time_limit`, `target=...`, `prove=True`, `method="{}"`, `its_target=...`: {})", "mip", 1.5);
  EXPECT_EQ(message.spelt(Spelling::flags), "--time-limit, --target, --prove, --method mip, --its-target: 1.5");
  EXPECT_EQ(message.spelt(Spelling::keywords),
            R"(time_limit, target=..., prove=True, method="mip", Also(target=...): 1.5)");
}

TEST(Message, TakesNoArgumentForAMark) {
  const std::string own = "`prove=True` --gap {} \xFF\xFE";
  const Message message("{} `gap` {}", own, Message("{}", own));
  EXPECT_EQ(message.spelt(Spelling::flags), own + " --gap " + own);
  EXPECT_EQ(message.spelt(Spelling::keywords), own + " gap " + own);
  EXPECT_FALSE(message.names("prove"));
}

TEST(Message, KeepsItsMarksBehindAPlace) {
  try {
    at_place("`a`.csv", [] { throw OptionError("`target` or `threshold`"); });
    FAIL();
  } catch (const InputError& error) {
    EXPECT_STREQ(error.what(), "`a`.csv: --target or --threshold");
    EXPECT_EQ(Message::of(error).with_its_own("target").spelt(Spelling::keywords),
              "`a`.csv: Also(target=...) or threshold");
  }
}

}  // namespace
}  // namespace elsewise
