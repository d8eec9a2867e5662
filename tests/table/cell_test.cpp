#include "support.h"
#include "table/names.h"

namespace elsewise {
namespace {

TEST(Cell, ReadsOrdinarySpellingsOfNumbersAndNoOthers) {
  for (const char* text : {"1", " 1 ", "+1", "1.", "1.0", "10e-1", "01", "TRUE"})
    EXPECT_EQ(parse_number(text), 1) << text;
  for (const char* text : {"", "1,5", "1 000", "0x1", "inf", "nan", "1e999", "+-1", "1%"}) {
    EXPECT_FALSE(parse_number(text)) << text;
  }
}

TEST(Cell, WritesInTheStyleOfTheOldCell) {
  EXPECT_EQ(spell_like("2.0", 3), "3.0");
  EXPECT_EQ(spell_like("2", 3), "3");
  EXPECT_EQ(spell_like("False", 1), "True");
  EXPECT_EQ(spell_like("2.0", 0.1), "0.1");
}

TEST(Names, LetterCaseIsIgnoredOnlyWhereThatIsClear) {
  const std::vector<std::string> names{"Own", "rent", "RENT"};
  EXPECT_EQ(find_name(" own", names), 0);
  EXPECT_EQ(find_name("RENT", names), 2);
  EXPECT_FALSE(find_name("Rent", names));
  EXPECT_EQ(nearest_hint("onw", names), "; the nearest is \"Own\"");
}

}  // namespace
}  // namespace elsewise
