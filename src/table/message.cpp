#include "table/message.h"

#include <algorithm>
#include <utility>

#include "table/limits.h"

namespace elsewise {
namespace {

constexpr std::string_view kOfOtherModel = "its_";

std::string_view keyword_of(std::string_view mark) { return mark.substr(0, mark.find('=')); }

std::string as_flag(std::string_view mark) {
  if (mark == ",") return {};
  std::string flag = fmt::format("--{}", keyword_of(mark));
  std::ranges::replace(flag, '_', '-');
  std::string value(mark.substr(keyword_of(mark).size()));
  if (value.empty() || value == "=..." || value == "=True") return flag;
  const bool needs_quotes =
      value[1] == '"' && std::ranges::count(value, '"') == 2 && value.find(' ') != std::string::npos;
  if (!needs_quotes) std::erase(value, '"');
  return fmt::format("{} {}", flag, value.substr(1));
}

std::string as_keyword(std::string_view mark) {
  if (!mark.starts_with(kOfOtherModel)) return std::string(mark);
  return fmt::format("Also({}=...)", keyword_of(mark).substr(kOfOtherModel.size()));
}

}  // namespace

bool Message::Piece::names(std::string_view keyword) const { return is_mark && keyword_of(text) == keyword; }

void Message::fill(fmt::string_view pattern, std::initializer_list<Pieces> arguments) {
  const auto* argument = arguments.begin();
  pieces_.emplace_back();
  for (const char letter : pattern) {
    if (letter == '`') {
      pieces_.push_back({.text = "", .is_mark = !pieces_.back().is_mark});
    } else if (letter == '{') {
      for (const Piece& piece : *argument++) {
        if (piece.is_mark) {
          pieces_.insert(pieces_.end(), {piece, Piece{}});
        } else {
          pieces_.back().text += piece.text;
        }
      }
    } else if (letter != '}') {
      pieces_.back().text += letter;
    }
  }
}

Message Message::of(const InputError& error) {
  const auto* marked = dynamic_cast<const OptionError*>(&error);
  return marked != nullptr ? *marked->message_ : Message("{}", error.what());
}

std::string Message::spelt(Spelling spelling) const {
  const auto spell = spelling == Spelling::flags ? as_flag : as_keyword;
  std::string text;
  for (const Piece& piece : pieces_) text += piece.is_mark ? spell(piece.text) : piece.text;
  return text;
}

bool Message::names(std::string_view keyword) const {
  return std::ranges::any_of(pieces_, [&](const Piece& piece) { return piece.names(keyword); });
}

Message Message::with_its_own(std::string_view keyword) const {
  Message own = *this;
  for (Piece& piece : own.pieces_) {
    if (piece.names(keyword)) piece.text.insert(0, kOfOtherModel);
  }
  return own;
}

OptionError::OptionError(std::shared_ptr<const Message> message)
    : InputError(message->spelt(Spelling::flags)), message_(std::move(message)) {}

void rethrow_at(std::string_view place, const InputError& error) {
  throw OptionError("{}: {}", place, Message::of(error));
}

}  // namespace elsewise
