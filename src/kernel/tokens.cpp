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

struct Reading {
  std::vector<Token> code;
  std::vector<std::vector<Token>> directives;
};

Reading read(std::string_view source) {
  Reading reading;
  bool is_in_directive = false;
  int conditions = 0;
  while (!source.empty()) {
    const std::string_view piece = source.substr(0, first_length(source));
    source.remove_prefix(piece.size());
    if (piece == "\n") is_in_directive = false;
    if (is_blank(piece)) continue;
    if (is_in_directive) {
      std::vector<Token>& directive = reading.directives.back();
      if (directive.empty() && piece.starts_with("if")) ++conditions;
      if (directive.empty() && piece == "endif") --conditions;
      directive.push_back({piece});
    } else if (piece == "#") {
      is_in_directive = true;
      reading.directives.emplace_back();
    } else {
      reading.code.push_back({piece, conditions > 0});
    }
  }
  return reading;
}

}  // namespace

bool Token::is_word() const { return !text.empty() && is_in_word(text[0]) && !is_digit(text[0]); }

bool Token::is_number() const { return !text.empty() && is_digit(text[0]); }

bool Token::is_one_of(std::initializer_list<std::string_view> texts) const {
  return std::ranges::find(texts, text) != texts.end();
}

std::vector<Token> tokenize(std::string_view source) { return read(source).code; }

std::vector<std::vector<Token>> find_directives(std::string_view source) {
  return read(source).directives;
}

size_t after(Tokens tokens, size_t at) {
  int depth = 0;
  do {
    if (tokens[at].is_one_of({"(", "[", "{"})) ++depth;
    if (tokens[at].is_one_of({")", "]", "}"})) --depth;
  } while (++at < tokens.size() && depth > 0);
  return at;
}

size_t find_outside_groups(Tokens tokens, size_t at, std::string_view text) {
  while (at < tokens.size() && !tokens[at].is_one_of({text, ")", "]", "}"})) at = after(tokens, at);
  return std::min(at, tokens.size());
}

std::vector<Tokens> split_list(Tokens list) {
  std::vector<Tokens> items;
  for (size_t first = 0, end = 0; first < list.size(); first = end + 1) {
    end = find_outside_groups(list, first, ",");
    items.push_back(list.subspan(first, end - first));
  }
  return items;
}

bool reads(Tokens tokens, size_t at, std::initializer_list<std::string_view> texts) {
  return at <= tokens.size() && texts.size() <= tokens.size() - at &&
         std::ranges::equal(tokens.subspan(at, texts.size()), texts, {}, &Token::text);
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
