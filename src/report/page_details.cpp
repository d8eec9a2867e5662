#include "report/page_details.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <string>
#include <string_view>
#include <utility>

#include "elsewise/error.h"
#include "report/verdict.h"

namespace elsewise {
namespace {

Json reason_on_page(const Reason& reason, double largest) {
  Json shown{{"text", reason.text + (reason.is_missing ? " (no information)" : "")}, {"code", reason.code}};
  if (!reason.shortfall) {
    shown["words"] = reason.kind == Reason::Kind::policy ? "a policy that is not met" : "a model that rejects the row";
    return shown;
  }
  shown["words"] = with_digits(*reason.shortfall, 3) + (reason.error > 0 ? " ± " + with_digits(reason.error, 1) : "");
  shown["share"] = *reason.shortfall > 0 ? std::round(1e3 * *reason.shortfall / largest) / 1e3 : 0;
  return shown;
}

}  // namespace

std::vector<RowDetails> details_with_reasons(const Explainer& explainer, const Table& rows, const Options& options) {
  std::vector<Reasons> all;
  try {
    all = explainer.reasons(rows, options);
  } catch (const Interrupted&) {
    throw;
  } catch (const std::exception& error) {
    // A model's own message may quote rows of the data.
    const bool is_ours = dynamic_cast<const InputError*>(&error) != nullptr;
    Reasons none;
    none.row.note = fmt::format("the reasons could not be found: {}",
                                is_ours ? error.what() : "the model failed on a mix of a row with the data");
    all.assign(rows.size(), none);
  }
  std::vector<RowDetails> details(all.size());
  for (std::size_t row = 0; row < all.size(); ++row) details[row].reasons = std::move(all[row]);
  return details;
}

Json reasons_on_page(const Reasons& reasons, const Explanation& result) {
  if (result.status == Status::already || result.status == Status::bad_row) return Json::object();
  double largest = 0;
  for (const Reason& reason : reasons.reasons) largest = std::max(largest, reason.shortfall.value_or(0));
  Json shown = Json::array();
  for (const Reason& reason : reasons.reasons) shown.push_back(reason_on_page(reason, largest));
  std::vector<std::string_view> news;
  for (std::string_view rest = reasons.row.note; !rest.empty();) {
    const std::string_view part = rest.substr(0, rest.find("; "));
    if (result.note.find(part) == std::string::npos) news.push_back(part);
    rest.remove_prefix(std::min(rest.size(), part.size() + 2));
  }
  return {{"reasons", shown}, {"reasons_note", fmt::format("{}", fmt::join(news, "; "))}};
}

}  // namespace elsewise
