#include "symbol/formula_tokens.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "io/json.h"

namespace plait::sym {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_continuation(char c) { return (c & 0xc0) == 0x80; }

/// Letters beyond ASCII count, so that a formula can have its Greek ones.
bool is_in_word(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
         (c & 0x80) != 0;
}

/// It takes in any letters that follow, so that "2x" is one bad number.
size_t number_length(std::string_view text) {
  size_t length = 1;
  for (; length < text.size(); ++length) {
    const char c = text[length];
    const bool follows_e = text[length - 1] == 'e' || text[length - 1] == 'E';
    if (!is_in_word(c) && c != '.' && !(follows_e && (c == '+' || c == '-'))) break;
  }
  return length;
}

}  // namespace

Token Tokens::token_at(size_t start) const {
  using enum Token::Kind;
  start = std::min(formula_.find_first_not_of(" \t\r\n", start), formula_.size());
  const std::string_view rest = formula_.substr(start);
  if (rest.empty()) return {end, rest};
  if (is_digit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && is_digit(rest[1]))) {
    return {number, rest.substr(0, number_length(rest))};
  }
  if (is_in_word(rest[0]))
    return {word, {rest.begin(), std::ranges::find_if_not(rest, is_in_word)}};
  if (rest[0] == '"' || rest[0] == '\'') {
    const size_t closing = rest.find(rest[0], 1);
    if (closing == std::string_view::npos) refuse({string, rest}, "this string never ends");
    return {string, rest.substr(0, closing + 1)};
  }
  constexpr std::array<std::string_view, 8> pairs{"**", "//", "<<", ">>", "<=", ">=", "==", "!="};
  return {punctuation, rest.substr(0, std::ranges::count(pairs, rest.substr(0, 2)) > 0 ? 2 : 1)};
}

size_t Tokens::end_of(const Token& token) const {
  return token.text.data() - formula_.data() + token.text.size();
}

Token Tokens::take() { return std::exchange(next_, after_next()); }

bool Tokens::skip(std::string_view punctuation) {
  if (next_.text != punctuation) return false;
  take();
  return true;
}

void Tokens::expect(std::string_view punctuation) {
  if (!skip(punctuation)) refuse_next(io::quote(punctuation));
}

void Tokens::refuse(const Token& token, const std::string& reason) const {
  const std::string_view before(formula_.data(), token.text.data());
  const auto column = std::ssize(before) - std::ranges::count_if(before, is_continuation) + 1;
  throw ValueError("cannot parse ", io::quote(formula_), " at character ", column, ": ", reason);
}

void Tokens::refuse_next(std::string_view expected) const {
  refuse(next_, concat("expected ", expected, ", found ",
                       next_.kind == Token::Kind::end ? "the end" : io::quote(next_.text)));
}

}  // namespace plait::sym
