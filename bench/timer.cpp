// Takes the arguments of `elsewise explain`, and prints as JSON the seconds that set-up and the rows took.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <exception>
#include <iostream>
#include <utility>

#include "arguments.h"
#include "elsewise/explainer.h"

int main(int count, char** words) try {
  using Clock = std::chrono::steady_clock;
  const auto arguments = elsewise::cli::parse_arguments(count, words);
  if (!arguments) return 0;
  const auto start = Clock::now();
  const auto rows = elsewise::read_csv(arguments->rows);
  const elsewise::Explainer explainer(
      elsewise::load_model(arguments->model), elsewise::read_csv(arguments->data),
      arguments->rules.empty() ? elsewise::Rules{} : elsewise::read_rules(arguments->rules),
      {arguments->features, rows.columns()});
  // A call with no rows scores and indexes the data. The LOF's cache stays cold, and is charged to the rows.
  static_cast<void>(explainer.explain(elsewise::Table(rows.columns()), arguments->options));
  const auto ready = Clock::now();
  // On one thread, the time from one finished row to the next is that row's.
  elsewise::Options options = arguments->options;
  std::vector<double> each;
  auto last = ready;
  options.progress = [&](std::size_t /*done*/) {
    const auto now = Clock::now();
    each.push_back(std::chrono::duration<double>(now - std::exchange(last, now)).count());
  };
  const auto results = explainer.explain(rows, options);
  const std::chrono::duration<double> explaining = Clock::now() - ready;
  std::vector<std::string> distances;
  std::vector<bool> closed;
  for (const auto& result : results) {
    distances.push_back(result.answers.empty() ? "null" : fmt::format("{}", result.answers.front().distance));
    closed.push_back(result.status == elsewise::Status::optimal || result.status == elsewise::Status::impossible);
  }
  std::cout << fmt::format(R"({{"distances": [{}], "closed": [{}], )", fmt::join(distances, ", "),
                           fmt::join(closed, ", "));
  std::cout << fmt::format(R"("setup": {}, "explain": {}, "rows": {}, "optimal": {}, "each": [{}]}})",
                           std::chrono::duration<double>(ready - start).count(), explaining.count(), results.size(),
                           std::ranges::count(results, elsewise::Status::optimal, &elsewise::Explanation::status),
                           fmt::join(each, ", "))
            << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
