/// Cuts C or C++ source into tokens, without comments and without preprocessing it.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace plait::kernel {

struct Token {
  std::string_view text;
  bool is_conditional = false;  ///< It lies within an `#if`, so the compiler may not see it.

  bool is_word() const;
  bool is_one_of(std::initializer_list<std::string_view> texts) const;
  bool operator==(std::string_view other) const { return text == other; }
};

using Tokens = std::span<const Token>;

/// The tokens point into `source`. Directives are left out.
std::vector<Token> tokenize(std::string_view source);

bool contains(Tokens tokens, std::string_view text);

/// As source again, spaced for people to read.
std::string join(Tokens tokens);

}  // namespace plait::kernel
