// The decision, the reasons and the changes, as an applicant reads them in one language.
#pragma once

#include <span>
#include <string>
#include <utility>

#include "elsewise/reasons.h"
#include "report/language.h"
#include "report/wording.h"

namespace elsewise {

/// The text as the start of a line.
std::string with_capital(std::string_view text);

struct WrittenChange {
  std::string from;  ///< Empty if the change is filled.
  std::string to;    ///< With its unit.
  std::string sentence;
};

class LetterSentences {
 public:
  LetterSentences(const Description& description, const Language& language, std::span<const Answer> advice);

  /// A class that is a number and an interval's ends mean nothing to an applicant, so they are not said.
  [[nodiscard]] std::string decision(const Explanation& result, const Goal& goal) const;
  /// No model is named, and a policy only by its label.
  [[nodiscard]] std::string reason(const Reason& reason) const;
  /// A change of this feature, in the direction that the rules allow, since no other was tried.
  [[nodiscard]] std::string attempt(const Description::Feature& feature) const;
  /// One of an answer's changes or consequences. `is_truth` is for a feature whose cell says true or false.
  [[nodiscard]] WrittenChange change(const Answer& answer, const Change& change, bool is_truth) const;

 private:
  [[nodiscard]] std::string in_quotes(const std::string& text) const;
  [[nodiscard]] std::string level(const Description::Feature& feature, const std::string& words) const;
  [[nodiscard]] std::string number(const Description::Feature& feature, std::string_view plain, bool is_last) const;
  [[nodiscard]] std::string own_value(const Change& change, std::string words) const;

  const Description& description_;
  const Language& language_;
  std::span<const Answer> advice_;
  NumberMarks marks_;
};

}  // namespace elsewise
