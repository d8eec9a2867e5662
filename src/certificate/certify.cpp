#include "certificate/certify.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "certificate/certifier.h"
#include "certificate/statement.h"
#include "explain/run.h"
#include "model/formats/file/words.h"

namespace elsewise::certificate {
namespace {

/// A certificate may take so many times the time limit, or the usual seconds of a proof if those are more.
constexpr double kTimesOfProof = 3;
/// The exact distance of an answer may be a rounding less than the engine's, so some gap must be left.
constexpr double kLeastGap = 1e-6;
constexpr double kGapSlack = 1e-10;

/// The row with some of its empty cells filled, and the models as they are attached for it.
class FilledRow {
 public:
  FilledRow(const Run& run, const Instance& row, const Statement& statement, std::span<const std::size_t> filled,
            bool is_negated)
      : instance_(filled.empty() ? nullptr
                                 : std::make_unique<Instance>(row, std::vector(filled.begin(), filled.end()))),
        problem_((instance_ ? *instance_ : row).pose_on(statement.engine_domain(filled))) {
    models_.reserve(run.models().size());
    for (const Problem* member : problem_.members())
      models_.emplace_back(*run.models()[models_.size()], *member, is_negated);
  }

  [[nodiscard]] Problem& problem() { return problem_; }
  [[nodiscard]] std::span<const CheckedModel> models() const { return models_; }

 private:
  std::unique_ptr<Instance> instance_;
  Problem problem_;
  std::vector<CheckedModel> models_;
};

class CertificateMaker {
 public:
  CertificateMaker(const Run& run, const Instance& instance, const Statement& statement)
      : run_(run),
        instance_(instance),
        statement_(statement),
        gap_(std::max(run.options().gap, kLeastGap)),
        stop_(run.options().interrupt, run.options().clock,
              kTimesOfProof * std::max(kProofSeconds, run.options().time_limit.value_or(0))),
        text_(statement.places()) {}

  Certified run(const Claim& claim, std::span<const ModelFile> files) {
    const std::string answer = claim.answer != nullptr ? answer_field(*claim.answer) : "";
    const double rounding = rounding_of_distance(statement_.engine_domain({}));
    const double wanted =
        claim.answer != nullptr ? (claim.answer->distance + rounding) * (1 - gap_) * (1 + kGapSlack) : kInfinity;
    radius_ = wanted;
    std::vector<std::size_t> filled;
    prove_fills(0, filled);
    Certified made{.shortfall = shortfall(claim, wanted, answer)};
    std::string proof = text_.take();
    if (radius_ == 0) proof = "[{}]";
    std::string status = claim.answer != nullptr ? fmt::format("\"optimal\",\n\"gap\":{}", gap_) : "\"impossible\"";
    made.text = fmt::format(
        "{{\"format\":\"elsewise-certificate\",\"version\":1,\n\"row\":{},\n\"status\":{},\n\"bound\":{},\n"
        "\"models\":[{}],\n{}{}\"cuts\":{},\n\"proof\":{}}}\n",
        as_json(claim.row), made.shortfall.empty() ? status : "\"bound\"",
        radius_ < kInfinity ? fmt::format("{}", radius_) : "null", models_field(files), statement_.fields(), answer,
        text_.cuts(), proof);
    return made;
  }

 private:
  [[nodiscard]] std::string shortfall(const Claim& claim, double wanted, const std::string& answer) const {
    if (radius_ < wanted && is_spent(text_, stop_)) return "its proof is too long";
    if (radius_ < wanted) return "it rests on a rule that a checker lacks, such as the LOF limit, or on rounding";
    return claim.answer != nullptr && answer.empty() ? "its answer is accepted only by a formula, or by rounding" : "";
  }

  [[nodiscard]] std::string models_field(std::span<const ModelFile> files) const {
    std::vector<std::string> models;
    for (const Decision& member : instance_.aim().decision.members()) {
      const Target& target = member.target;
      const OtherModel& given = run_.prepared().members[models.size()].given;
      const std::optional<double> threshold = given.threshold ? given.threshold : run_.options().threshold;
      std::string wish = fmt::format("\"classes\":[{}]", fmt::join(target.wanted(), ","));
      if (threshold) wish += fmt::format(",\"threshold\":{}", *threshold);
      if (const auto ends = target.accepted_outcomes(); ends && target.is_interval()) {
        const auto end = [](double value) { return std::isinf(value) ? "null" : fmt::format("{}", value); };
        wish = fmt::format("\"interval\":[{},{}]", end(ends->low), end(ends->high));
      }
      const ModelFile& file = files[models.size()];
      models.push_back(fmt::format(R"({{"file":"{}","sha256":"{}","outputs":"{}",{}}})", file.name, file.sha256,
                                   model_file::kScores.at(static_cast<std::size_t>(target.kind())), wish));
    }
    return fmt::format("{}", fmt::join(models, ",\n"));
  }

  /// Decides the fillable cells from the `next` on.
  void prove_fills(std::size_t next, std::vector<std::size_t>& filled) {
    const Norm norm = run_.options().norm;
    const Outlay paid = statement_.outlay(filled);
    if (!filled.empty() && is_spent(text_, stop_)) radius_ = std::min(radius_, (1 - gap_) * root(norm, paid.sum));
    if (is_far(norm, paid, radius_, statement_.most_changes())) return text_.far();
    if (next == statement_.fillable().size()) {
      FilledRow row(run_, instance_, statement_, filled, /*is_negated=*/false);
      Scope scope = statement_.scope(filled, radius_);
      return Certifier(scope, {row.models(), &row.problem(), gap_, stop_}, text_).prove(scope.whole());
    }
    text_.split_fill(statement_.fillable()[next]);
    prove_fills(next + 1, filled);
    filled.push_back(statement_.fillable()[next]);
    prove_fills(next + 1, filled);
    filled.pop_back();
  }

  /// Also lists the cells that it fills.
  Point point_of(const Answer& answer, std::vector<std::size_t>& filled) const {
    const Space& space = run_.prepared().space;
    Point point = instance_.reading().point;
    for (const auto* changes : {&answer.changes, &answer.consequences}) {
      for (const Change& change : *changes) {
        const std::size_t feature = space.find(change.feature).value();
        if (change.is_filled) filled.push_back(feature);
        if (const auto* name = std::get_if<std::string>(&change.to)) {
          const auto& names = space.categories[feature - space.numbers.size()].names;
          point.set(feature, static_cast<double>(std::ranges::find(names, *name) - names.begin()));
        } else {
          point.set(feature, std::get<double>(change.to));
        }
      }
    }
    std::ranges::sort(filled);
    return point;
  }

  /// The entry of `accepted` for one model; nothing if none of its classes can be proved.
  std::optional<std::string> prove_accepted(std::span<const CheckedModel> models, std::size_t model, Scope& scope,
                                            double& radius) {
    for (std::size_t way = 0; way < models[model].ways(); ++way) {
      radius = kInfinity;
      std::vector<std::string> proofs;
      for (std::size_t place = 0; place < models[model].forms(way).size() && radius > 0; ++place) {
        Box box = scope.whole();
        box.ways.assign(models.size(), way);
        box.margins.push_back({model, place});
        Certifier(scope, {models, nullptr, gap_, stop_}, text_).prove(std::move(box));
        proofs.push_back(text_.take());
      }
      if (radius > 0) return fmt::format(R"({{"class":{},"proofs":[{}]}})", way, fmt::join(proofs, ","));
    }
    return std::nullopt;
  }

  /// Empty if the models' acceptance cannot be proved.
  std::string answer_field(const Answer& answer) {
    std::vector<std::size_t> filled;
    const Point point = point_of(answer, filled);
    const FilledRow row(run_, instance_, statement_, filled, /*is_negated=*/true);
    double radius = kInfinity;
    Scope scope = statement_.scope_beyond(filled, point, radius);
    std::vector<std::string> accepted;
    for (std::size_t model = 0; model < row.models().size(); ++model) {
      const auto proofs = prove_accepted(row.models(), model, scope, radius);
      if (!proofs) return {};
      accepted.push_back(*proofs);
    }
    const Domain& domain = scope.domain();
    std::vector<std::string> values;
    for (std::size_t feature = 0; feature < domain.features(); ++feature) {
      const bool is_empty = std::ranges::count(domain.missing, feature) > 0;
      values.push_back(is_empty ? (scope.is_number(feature) ? "null" : "0")
                                : fmt::format("{}", text_.value_of(feature, point.at(feature))));
    }
    std::vector<std::string> derived;
    for (const Derived& own : domain.derived) {
      const Axis& axis = domain.axes[own.number];
      if (!axis.is_fixed()) derived.push_back(fmt::format("[{},{},{}]", own.number, axis.low, axis.high));
    }
    return fmt::format("\"answer\":{{\"values\":[{}],\"derived\":[{}],\"accepted\":[{}]}},\n", fmt::join(values, ","),
                       fmt::join(derived, ","), fmt::join(accepted, ","));
  }

  const Run& run_;
  const Instance& instance_;
  const Statement& statement_;
  double gap_;
  StopToken stop_;
  ProofText text_;
  double radius_ = 0;
};

}  // namespace

Certified certify(const Run& run, Instance& instance, const Claim& claim, std::span<const ModelFile> files) {
  if (claim.alone) instance.hold_all_but(*claim.alone);
  const auto statement = Statement::of(run, instance, claim.alone);
  if (const auto* reason = std::get_if<std::string>(&statement)) return {.shortfall = *reason};
  return CertificateMaker(run, instance, std::get<Statement>(statement)).run(claim, files);
}

}  // namespace elsewise::certificate
