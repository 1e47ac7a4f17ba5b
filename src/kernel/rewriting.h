/// Changes a source token by token. Its lines keep their numbers, so a compiler's messages still
/// point into what the user wrote.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "kernel/tokens.h"

namespace plait::kernel {

/// The tokens that it is given point into the source, which must outlive it.
class Rewriting {
 public:
  explicit Rewriting(std::string_view source) : source_(source) {}

  void replace(const Token& token, std::string text) { edit(token).text = std::move(text); }

  /// Drops whatever was put around them too.
  void replace(Tokens tokens, std::string text);
  void erase(Tokens tokens) { replace(tokens, ""); }

  // What is added later goes further out.
  void prepend(const Token& token, std::string_view text) { edit(token).before.insert(0, text); }
  void append(const Token& token, std::string_view text) { edit(token).after += text; }

  /// What some tokens have become, on one line and without comments.
  std::string text_of(Tokens tokens) const;

  std::string text() const;

 private:
  struct Edit {
    size_t length;
    std::string text;
    std::string before = {};
    std::string after = {};

    std::string whole() const { return before + text + after; }
  };

  Edit& edit(const Token& token);

  std::string_view source_;
  std::map<const char*, Edit> edits_;
};

}  // namespace plait::kernel
