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
  bool is_number() const;
  bool is_one_of(std::initializer_list<std::string_view> texts) const;
  bool operator==(std::string_view other) const { return text == other; }
};

using Tokens = std::span<const Token>;

/// The tokens point into `source`. Directives are left out.
std::vector<Token> tokenize(std::string_view source);

/// The tokens of each directive, after its `#`.
std::vector<std::vector<Token>> find_directives(std::string_view source);

/// The position after the token at `at`, or after the whole group if it opens one.
size_t after(Tokens tokens, size_t at);

/// Where the first token from `at` on is that is `text`, and is not in a group that opens there.
/// Without one, it is where the enclosing group, or else the tokens, end.
size_t find_outside_groups(Tokens tokens, size_t at, std::string_view text);

/// The items between the commas that are not in a group.
std::vector<Tokens> split_list(Tokens list);

/// An empty token for a position outside them, such as one that has wrapped around below zero.
inline Token token_at(Tokens tokens, size_t at) {
  return at < tokens.size() ? tokens[at] : Token();
}

/// Whether the tokens from `at` on begin with these.
bool reads(Tokens tokens, size_t at, std::initializer_list<std::string_view> texts);

bool contains(Tokens tokens, std::string_view text);

/// As source again, spaced for people to read.
std::string join(Tokens tokens);

}  // namespace plait::kernel
