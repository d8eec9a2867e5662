#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace elsewise {

enum class Status {
  already,     ///< The row has the wanted outcome as it is.
  found,       ///< Valid, with no claim beyond the lower bound.
  optimal,     ///< Valid, and proved closest within the gap.
  impossible,  ///< Proved: nothing that obeys the rules and the LOF limit is accepted.
  not_found,   ///< The method gave up or ran out of time. This proves nothing.
  bad_row,     ///< The row cannot be read or scored.
};

/// Why the work on a row ended.
enum class StopReason {
  settled,          ///< No method ran: the row is accepted as it is, or bad, or its rules leave no room.
  finished,         ///< The method came to its own end. Something closer may exist.
  proved,           ///< Each option that was asked for is optimal, or does not exist.
  time_limit,       ///< The search, the proof or the ranges ran out of time.
  rounding,         ///< Points within rounding of the decision boundary keep the gap open.
  conversion,       ///< The proof reached a value that the model and its conversion round differently.
  node_limit,       ///< `live` used up its budget of nodes in a polytope.
  too_large,        ///< Too many rows could be neighbours for the program of `mip`.
  solver_failed,    ///< The solver of `mip` gave up on the program's numbers.
  empty_polytopes,  ///< `live` searched its polytopes to the end, and none holds an answer.
};

/// What proposes points during a search or a proof. docs/internals/search.md describes each.
enum class Heuristic {
  data_row,
  sampling,
  descent,
  exchange,
  level_search,
  coordinate_search,
  restart,
  knapsack,
  line_search,
  branching,
};

/// A valid point that was nearer than any before it in its stage of the search.
struct Improvement {
  Heuristic source = Heuristic::branching;
  double distance = 0;

  bool operator==(const Improvement&) const = default;
};

/// What a row cost. The counts do not depend on the number of threads.
struct Work {
  std::size_t passes = 0;  ///< Through the model. A gradient counts as two, and a bound as what it costs in passes.
  std::size_t nodes = 0;   ///< Of branch and bound.
  std::size_t lof_queries = 0;              ///< Searches of the data for neighbours.
  std::vector<Improvement> improvements{};  ///< In the order in which they came.

  Work& operator+=(const Work& more) {
    passes += more.passes;
    nodes += more.nodes;
    lof_queries += more.lof_queries;
    improvements.insert(improvements.end(), more.improvements.begin(), more.improvements.end());
    return *this;
  }
  bool operator==(const Work&) const = default;
};

/// A number in raw units, or a level's name.
using Value = std::variant<double, std::string>;

/// Ends included.
struct Range {
  double low = 0;
  double high = 0;
};

struct Change {
  std::string feature;
  Value from;
  Value to;
  /// With Options::ranges, for a number: the model accepts the answer with its numbers anywhere in their ranges.
  std::optional<Range> range;
  /// With `overshoot`, for a number: the end of the values beyond `to` that are accepted too, if there are any.
  std::optional<double> further{};
  bool is_filled = false;  ///< The row's cell is empty. `from` is then NaN, or an empty text.
};

/// A row that the model accepts, within the rules and the LOF limit. Only the gate that checks this makes one.
class Answer {
 public:
  Status status = Status::found;  ///< already, found or optimal.
  double distance = 0;            ///< From the row, in Options::norm.
  /// Proved: no answer is closer. For a later option, none that differs from the earlier ones.
  double lower_bound = 0;
  double after = 0;           ///< The wanted class's probability, or the value.
  std::optional<double> lof;  ///< Absent when the limit is off, and for `already`.
  std::vector<Change> changes;
  std::vector<std::string> cells;    ///< The whole row with its new values, in the columns of the input.
  std::vector<Change> consequences;  ///< The derived columns that follow those changes.

 private:
  friend class Gate;
  Answer() = default;
};

/// The result for one row.
struct Explanation {
  Status status = Status::not_found;  ///< That of the first answer, where there is one.
  std::string target;                 ///< The wanted class or interval; empty if the row cannot be scored.
  bool is_interval = false;           ///< Whether the target is one of values.
  std::optional<double> before;       ///< The probability or the value of the row as it is.
  double lower_bound = 0;             ///< Proved: no answer is closer. Infinite for `impossible`.
  std::vector<Answer> answers;        ///< Closest first. An `already` row is its own answer.
  /// The input's cells, with those that the model reads left empty.
  std::vector<std::string> other_cells;
  std::string note;  ///< For a person: why there is no answer, or fewer than were asked for.

  // The decision on the row as it is.
  std::string criterion{};  ///< What counts as accepted, such as "class 0 with a probability above 0.9".
  /// The probabilities or values that are accepted, where that one number decides. An open end is infinite.
  std::optional<Range> accepted{};
  std::vector<std::string> broken_policies{};  ///< Those that the row breaks, each by its label.
  std::vector<std::string> rejected_by{};      ///< The other models of today's decision that do not accept the row.
  /// It is accepted, but by less than another runtime's rounding could undo, and so is not `already`.
  bool is_borderline = false;

  // How the work went.
  StopReason stop_reason = StopReason::settled;
  Work work{};
  /// The model's conversion is wrong about this row, by more than rounding, so the original model was searched.
  bool fell_back = false;
};

}  // namespace elsewise
