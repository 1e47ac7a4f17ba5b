/// Turns the C++ of a snippet and its preamble into text that a GPU's compiler takes, and that can
/// share a source with others. What it doesn't know it leaves alone, for the compiler to refuse at
/// the user's own line.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "backend/gpu/traits.h"
#include "kernel/rewriting.h"

namespace plait::kernel {

using Words = std::set<std::string_view>;

struct Translation {
  std::string text;
  std::string qualifier;  ///< Outside `text`, this comes before each name that it declares.
  std::vector<std::string> functions;  ///< The standard ones that it calls.
};

struct TranslationOptions {
  gpu::Dialect dialect;
  std::string label;  ///< A word that no other source has.
  bool has_complex;
  Words sized;  ///< For each of these names, `name.size()` becomes `plait_size_name`.
};

Translation translate(std::string_view source, const TranslationOptions& options);

/// What the steps of a translation share.
struct Translator {
  std::string_view source;
  Rewriting rewriting{source};
  Words types = {};
  Words globals = {};    ///< In C they get `prefix`, for want of a namespace.
  Words templates = {};  ///< Functions that become macros in C.
  std::string prefix = {};

  /// The position after the type that starts at `at`, or `at` if none does.
  size_t after_type(Tokens tokens, size_t at) const;

  /// What a word of the user's is called in the result.
  std::string renamed(std::string_view word) const;
};

/// Where the `>` is that closes the `<` at `open`, or else the end.
size_t closing_angle(Tokens tokens, size_t open);

/// Whether a word can come just before an expression, and so doesn't declare what follows it.
bool leads_expression(const Token& token);

/// Whether `++` or `--` starts at `at`.
bool is_step(Tokens tokens, size_t at);

/// Whether the variable that is named at `at`, or a part of it, may be written there.
bool may_change(Tokens tokens, size_t at);

}  // namespace plait::kernel
