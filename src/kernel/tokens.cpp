#include "kernel/tokens.h"

#include <algorithm>
#include <cctype>
#include <cstdint>

namespace plait::kernel {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// Bytes beyond ASCII belong to names in UTF-8.
bool is_in_word(char letter) {
  const auto code = static_cast<uint8_t>(letter);
  return std::isalnum(code) != 0 || letter == '_' || code >= 0x80;
}

/// The length up to a `closer` that is not escaped, or to the end of the line.
size_t length_until(std::string_view text, char closer) {
  size_t at = 1;
  while (at < text.size() && text[at] != closer && text[at] != '\n') at += text[at] == '\\' ? 2 : 1;
  return std::min(at, text.size());
}

/// The length of the comment, escaped line end, space or token that `text` starts with.
size_t first_length(std::string_view text) {
  if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size() - 2) + 2;
  if (text.starts_with("//")) return length_until(text, '\n');
  if (text[0] == '"' || text[0] == '\'') {
    const size_t length = length_until(text, text[0]);
    return length + (text.substr(length).starts_with(text[0]) ? 1 : 0);
  }
  for (const std::string_view several : {"::", "...", "\\\n", "\\\r\n"}) {
    if (text.starts_with(several)) return several.size();
  }
  const auto goes_on = [&](char letter) {
    return is_in_word(letter) || (is_digit(text[0]) && letter == '\'');
  };
  return std::max<size_t>(1, std::ranges::find_if_not(text, goes_on) - text.begin());
}

bool is_blank(std::string_view piece) {
  return piece.starts_with("/*") || piece.starts_with("//") || piece[0] == '\\' ||
         std::isspace(static_cast<uint8_t>(piece[0])) != 0;
}

}  // namespace

bool Token::is_word() const { return is_in_word(text[0]) && !is_digit(text[0]); }

bool Token::is_one_of(std::initializer_list<std::string_view> texts) const {
  return std::ranges::find(texts, text) != texts.end();
}

std::vector<Token> tokenize(std::string_view source) {
  enum class Place : uint8_t { code, after_hash, directive } place = Place::code;
  int conditions = 0;
  std::vector<Token> tokens;
  while (!source.empty()) {
    const std::string_view piece = source.substr(0, first_length(source));
    source.remove_prefix(piece.size());
    if (piece == "\n") place = Place::code;
    if (is_blank(piece) || place == Place::directive) continue;
    if (place == Place::after_hash) {
      if (piece.starts_with("if")) ++conditions;
      if (piece == "endif") --conditions;
      place = Place::directive;
    } else if (piece == "#") {
      place = Place::after_hash;
    } else {
      tokens.push_back({piece, conditions > 0});
    }
  }
  return tokens;
}

bool contains(Tokens tokens, std::string_view text) {
  return std::ranges::find(tokens, text, &Token::text) != tokens.end();
}

std::string join(Tokens tokens) {
  std::string text;
  const Token* previous = nullptr;
  for (const Token& token : tokens) {
    const bool follows_word =
        previous != nullptr && (is_in_word(previous->text[0]) || previous->is_one_of({"*", ","}));
    if (follows_word && is_in_word(token.text[0])) text += ' ';
    text += token.text;
    previous = &token;
  }
  return text;
}

}  // namespace plait::kernel
