#include "kernel/elements/calls.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>

#include "base/text.h"
#include "kernel/tokens.h"

namespace plait::kernel {
namespace {

/// Each call costs a pass over the whole snippet, in compiling too.
constexpr size_t max_calls = 16;

/// The operation for one of the C library's functions, if plait has vector code for it.
const Op* vector_function(std::string_view name) {
  constexpr std::array<std::string_view, 18> names{
      "exp", "exp2", "expm1", "log",  "log2", "log10", "log1p", "sin", "cos",
      "tan", "asin", "acos",  "atan", "sinh", "cosh",  "tanh",  "erf", "erfc"};
  const auto is_known = [&] { return std::ranges::count(names, name) > 0; };
  if (!is_known() && name.ends_with('f')) name.remove_suffix(1);
  if (!is_known()) return nullptr;
  return &op_named(name.starts_with('a') ? concat("arc", name.substr(1)) : std::string(name));
}

/// Whether each piece of the text runs at most once, and as it is written.
bool is_straight(const Snippet& snippet) {
  constexpr std::array<std::string_view, 7> words{"for",    "while", "goto",     "define",
                                                  "struct", "class", "constexpr"};
  const auto mentions = [&](std::string_view word) { return snippet.mentions(word); };
  return std::ranges::none_of(words, mentions) &&
         snippet.statements().find_first_of("[#") == std::string::npos;
}

/// Where the call begins whose function's name ends `before`. Null if that is a member, or is being
/// declared.
const char* start_of_call(Tokens before) {
  const auto back = [&](size_t count) {
    return count < before.size() ? before[before.size() - 1 - count] : Token();
  };
  if (back(1) == "::") return back(2) == "std" ? back(2).text.data() : nullptr;
  const bool is_member = back(1) == "." || (back(1) == ">" && back(2) == "-");
  const bool is_declared = !back(1).text.empty() && back(1).is_word();
  return is_member || is_declared ? nullptr : back(0).text.data();
}

}  // namespace

Calls find_calls(const Snippet& snippet) {
  if (!is_straight(snippet)) return {};
  const std::string& source = snippet.statements();
  const std::vector<Token> tokens = tokenize(source);
  Calls calls{source, {}};
  std::map<size_t, std::string, std::greater<>> insertions;
  std::vector<size_t> open;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i] == "(") open.push_back(i);
    if (tokens[i] != ")" || open.empty()) continue;
    const size_t parenthesis = open.back();
    open.pop_back();
    if (parenthesis == 0) continue;
    const Op* const operation = vector_function(tokens[parenthesis - 1].text);
    const char* const start = start_of_call(Tokens(tokens).first(parenthesis));
    if (operation == nullptr || start == nullptr) continue;

    // `f(x)` becomes `at<n>([](auto _x) { return f(_x); }, x)`.
    insertions[start - source.data()] +=
        concat("_calls.template at<", calls.operations.size(), ">([](auto _x) { return ");
    insertions[tokens[parenthesis].text.data() + 1 - source.data()].insert(0, "_x); }, ");
    calls.operations.push_back(operation);
  }
  for (const auto& [place, text] : insertions) calls.statements.insert(place, text);
  return calls.operations.size() <= max_calls ? calls : Calls();
}

}  // namespace plait::kernel
