/// Cuts a formula into words, numbers, strings and punctuation.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace plait::sym {

struct Token {
  enum class Kind : uint8_t { word, number, string, punctuation, end };

  Kind kind;
  std::string_view text;  ///< A part of the formula. A string's has its quotes.
};

class Tokens {
 public:
  explicit Tokens(std::string_view formula) : formula_(formula), next_(token_at(0)) {}

  const Token& next() const { return next_; }
  Token after_next() const { return token_at(end_of(next_)); }
  Token take();

  /// Takes the next token if it is this punctuation.
  bool skip(std::string_view punctuation);
  void expect(std::string_view punctuation);

  /// Raises ValueError, with the token's place in the formula.
  [[noreturn]] void refuse(const Token& token, const std::string& reason) const;
  [[noreturn]] void refuse_next(std::string_view expected) const;

 private:
  Token token_at(size_t start) const;
  size_t end_of(const Token& token) const;

  std::string_view formula_;
  Token next_;
};

}  // namespace plait::sym
