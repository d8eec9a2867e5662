#include <array>

#include "numeric/dual_active_set.h"
#include "numeric/dual_simplex.h"
#include "numeric/norm.h"
#include "support.h"

namespace elsewise {
namespace {

/// x + 2y >= 4 in [0, 10] x [0, 10].
Program half_plane(double cost, double curvature) {
  Program program;
  program.add_variable({0, 10, cost, curvature});
  program.add_variable({0, 10, cost, curvature});
  program.add_row(std::array{1.0, 2.0}, 4);
  return program;
}

template <class Solver>
void expect_solution(Solver& solver, const Program& program, double x, double y) {
  ASSERT_EQ(solver.solve(program, kInfinity), Outcome::solved);
  EXPECT_NEAR(solver.point()[0], x, 1e-12);
  EXPECT_NEAR(solver.point()[1], y, 1e-12);
}

TEST(DualSimplex, RestartsAfterBoundsAndRows) {
  Program program = half_plane(1, 0);
  DualSimplex solver;
  solver.start(program);
  expect_solution(solver, program, 0, 2);
  solver.tighten(1, 0, 1.5);
  expect_solution(solver, program, 1, 1.5);
  program.add_row(std::array{1.0, -1.0}, 1);
  expect_solution(solver, program, 2, 1);
  EXPECT_EQ(solver.solve(program, 2.9), Outcome::cut_off);
  solver.tighten(0, 0, 1);
  EXPECT_EQ(solver.solve(program, kInfinity), Outcome::infeasible);
}

TEST(DualActiveSet, RestartsAfterBoundsAndRows) {
  Program program = half_plane(0, 1);
  DualActiveSet solver;
  solver.start(program);
  expect_solution(solver, program, 0.8, 1.6);
  solver.tighten(1, 0, 1.5);
  expect_solution(solver, program, 1, 1.5);
  program.add_row(std::array{1.0, -1.0}, 1);
  expect_solution(solver, program, 2, 1);
  EXPECT_EQ(solver.solve(program, 4.9), Outcome::cut_off);
  solver.tighten(0, 0, 1);
  EXPECT_EQ(solver.solve(program, kInfinity), Outcome::infeasible);
}

}  // namespace
}  // namespace elsewise
