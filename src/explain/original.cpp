#include "explain/original.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "problem/target.h"
#include "space/row_codec.h"
#include "table/cell.h"

namespace elsewise {
namespace {

/// Of a probability, or of the size of the other outputs: far above float32's rounding, and below any real fault.
constexpr double kConversionTolerance = 1e-4;
/// Each pattern of missing cells binds the model anew, so only the commonest are compared.
constexpr std::size_t kComparedPatterns = 40;

/// Rows of a table that lack the same cells.
struct Pattern {
  std::vector<std::size_t> missing;
  std::vector<std::size_t> rows;
  std::vector<Point> points;

  [[nodiscard]] std::vector<double> scores(const Model& model, const Prepared& prepared) const {
    const auto bound = model.bind(prepared.space, prepared.data, missing);
    std::vector<double> all(points.size() * bound->outputs());
    bound->make_scorer()->score(points, all);
    return all;
  }
};

/// Commonest first. Rows that cannot be scored are left out.
std::vector<Pattern> patterns_of(const Prepared& prepared, const Table& table) {
  const RowCodec codec(prepared.space, table);
  std::map<std::vector<std::size_t>, std::size_t> places;
  std::vector<Pattern> patterns;
  for (std::size_t row = 0; row < table.size(); ++row) {
    auto reading = codec.read(row);
    if (!reading.fault.empty()) continue;
    prepared.data.fill(reading.point, reading.missing);
    const auto [place, is_new] = places.try_emplace(reading.missing, patterns.size());
    if (is_new) patterns.push_back({reading.missing, {}, {}});
    patterns[place->second].rows.push_back(row);
    patterns[place->second].points.push_back(std::move(reading.point));
  }
  std::ranges::stable_sort(patterns, std::greater{}, [](const Pattern& pattern) { return pattern.rows.size(); });
  return patterns;
}

/// One row's scores on the scale that the `original` has, for each class after the first, or else the one score.
std::vector<double> comparable(std::span<const double> scores, Scores kind, Scores original) {
  std::vector<double> values;
  const std::size_t first = scores.size() > 1 ? 1 : 0;
  for (std::size_t c = first; c < scores.size(); ++c) {
    if (original == Scores::logits) {
      values.push_back(scores[c] - (first > 0 ? scores[0] : 0));
    } else if (kind == Scores::logits) {
      values.push_back(Target(kind, scores.size(), std::max<std::size_t>(c, 1), std::nullopt).outcome(scores));
    } else {
      values.push_back(kind == Scores::logarithms ? std::exp(scores[c]) : scores[c]);
    }
  }
  return values;
}

}  // namespace

void adopt_original(Prepared& prepared, std::shared_ptr<const Model> original, const Table& data) {
  prepared.original = std::move(original);
  const Scores kind = prepared.original->outline().scores;
  const auto is_text = [](const ModelInput& input) { return input.storage == Storage::text; };
  if (!std::ranges::equal(prepared.model->signature().inputs, prepared.original->signature().inputs, {}, is_text,
                          is_text)) {
    throw InputError("the converted model does not read the same columns, of the same types, as the model itself");
  }
  for (std::size_t input = 0; input < prepared.space.columns.size(); ++input) {
    if (!prepared.original->signature().inputs[input].takes_missing) prepared.space.takes_missing[input] = false;
  }
  std::vector<Pattern> patterns = patterns_of(prepared, data);
  patterns.resize(std::min(patterns.size(), kComparedPatterns));
  for (const Pattern& pattern : patterns) {
    const std::vector<double> ours = pattern.scores(*prepared.model, prepared);
    const std::vector<double> theirs = pattern.scores(*prepared.original, prepared);
    const std::size_t count = pattern.rows.size();
    double size = kind == Scores::values ? 0 : 1;
    for (const double score : theirs) size = std::max(size, std::abs(score));
    const auto row_of = [&](std::span<const double> all, std::size_t r) {
      return all.subspan(r * all.size() / count, all.size() / count);
    };
    for (std::size_t r = 0; r < count; ++r) {
      const auto a = comparable(row_of(ours, r), prepared.model->outline().scores, kind);
      const auto b = comparable(row_of(theirs, r), kind, kind);
      if (std::ranges::equal(a, b, [&](double x, double y) { return std::abs(x - y) <= kConversionTolerance * size; }))
        continue;
      throw InputError(
          fmt::format("{}: the converted model gives {:.6g}, but the model itself {:.6g}, so the conversion cannot be "
                      "trusted; pass its prediction function instead, which is searched without proofs",
                      place(data, pattern.rows[r]), fmt::join(a, ", "), fmt::join(b, ", ")));
    }
  }
}

void confirm_with_original(const Prepared& prepared, const Table& rows, const Options& options,
                           std::span<Explanation> results) {
  Table answers(rows.columns());
  std::vector<Explanation*> owners;
  for (Explanation& result : results) {
    for (const Answer& answer : result.answers) answers.add_row(answer.cells);
    owners.resize(answers.size(), &result);
  }
  Outline outline = prepared.original->outline();
  outline.classes = prepared.model->outline().classes;
  if (prepared.model->outline().scores == Scores::raw) outline.scores = Scores::raw;
  std::vector<bool> is_refused(answers.size());
  for (const Pattern& pattern : patterns_of(prepared, answers)) {
    const std::vector<double> scores = pattern.scores(*prepared.original, prepared);
    const std::size_t outputs = scores.size() / pattern.rows.size();
    const std::vector<NamedTarget> targets = read_targets(outline, outputs, options);
    for (std::size_t r = 0; r < pattern.rows.size(); ++r) {
      const Target& target = std::ranges::find(targets, owners[pattern.rows[r]]->target, &NamedTarget::name)->target;
      is_refused[pattern.rows[r]] = !target.accepts(target.margin(std::span(scores).subspan(r * outputs, outputs)));
    }
  }

  // A later option is defined by the earlier ones, so it goes with them.
  auto verdict = is_refused.begin();
  for (Explanation& result : results) {
    const auto first = std::exchange(verdict, verdict + std::ssize(result.answers));
    const auto refused = std::find(first, verdict, true);
    if (refused == verdict) continue;
    result.answers.erase(result.answers.begin() + (refused - first), result.answers.end());
    result.note = fmt::format("the model itself rejects option {}, which its conversion accepts", refused - first + 1);
    if (result.answers.empty()) std::tie(result.status, result.lower_bound) = std::pair(Status::not_found, 0);
  }
}

}  // namespace elsewise
