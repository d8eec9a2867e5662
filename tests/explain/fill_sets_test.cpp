#include "explain/fill_sets.h"

#include <gtest/gtest.h>

namespace elsewise {
namespace {

TEST(FillSets, EachSetComesOnceAndTheCheapestFirst) {
  FillSets sets({{.feature = 7, .length = 4}, {.feature = 2, .length = 1}, {.feature = 5, .length = 2}}, Norm::one);
  const std::vector<std::vector<std::size_t>> wanted{{2}, {5}, {2, 5}, {7}, {2, 7}, {5, 7}, {2, 5, 7}};
  for (std::size_t k = 0; k < wanted.size(); ++k) {
    EXPECT_EQ(sets.next_length(), static_cast<double>(k + 1));
    EXPECT_EQ(sets.take(), wanted[k]);
  }
  EXPECT_EQ(sets.next_length(), kInfinity);
}

}  // namespace
}  // namespace elsewise
