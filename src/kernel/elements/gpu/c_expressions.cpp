#include "kernel/elements/gpu/c_expressions.h"

#include <array>
#include <utility>

#include "base/text.h"

namespace plait::kernel {
namespace {

constexpr auto keywords = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"auto", "__auto_type"},
    {"decltype", "__typeof__"},
    {"constexpr", "const"},
    {"static_assert", "_Static_assert"},
    {"nullptr", "0"},
    {"noexcept", ""},
    {"and", "&&"},
    {"or", "||"},
    {"not", "!"},
});

/// Where the group opens that closes at `close`.
size_t opening_of(Tokens tokens, size_t close) {
  for (int depth = 0; close > 0; --close) {
    if (tokens[close].is_one_of({")", "]"})) ++depth;
    if (tokens[close].is_one_of({"(", "["}) && --depth == 0) break;
  }
  return close;
}

/// Where the operand starts that ends at `last`, as `f(x)[0].part` might.
size_t start_of_operand(Tokens tokens, size_t last) {
  const bool is_group = tokens[last].is_one_of({")", "]"});
  const size_t first = is_group ? opening_of(tokens, last) : last;
  const Token before = token_at(tokens, first - 1);
  if (!is_group) return before == "." && first > 1 ? start_of_operand(tokens, first - 2) : first;
  const bool goes_on = before == "]" || (before.is_word() && !leads_expression(before));
  return goes_on ? start_of_operand(tokens, first - 1) : first;
}

class Lowering {
 public:
  Lowering(Translator& translator, Tokens tokens, bool is_local)
      : translator_(translator), out_(translator.rewriting), tokens_(tokens), is_local_(is_local) {}

  void lower(size_t at) {
    if (tokens_[at].is_number()) return lower_number(at);
    if (is_followed_by(at, ".", "real") || is_followed_by(at, ".", "imag")) return lower_part(at);
    if (is_followed_by(at, "static_cast", "<")) return lower_cast(at);
    if (tokens_[at] == "using" && token(at + 2) == "=") return lower_alias(at);
    if (translator_.templates.contains(tokens_[at].text) && token(at + 1) == "<") {
      return lower_template_arguments(at);
    }
    lower_keyword(at);
    const size_t end = tokens_[at] == "auto" ? at + 1 : translator_.after_type(tokens_, at);
    if (end > at && !token(at - 1).is_one_of({"struct", "enum", "."})) lower_after_type(at, end);
  }

 private:
  Token token(size_t at) const { return token_at(tokens_, at); }

  bool is_followed_by(size_t at, std::string_view first, std::string_view second) const {
    return reads(tokens_, at, {first, second});
  }

  const Token& closer_of(size_t open) const { return tokens_[after(tokens_, open) - 1]; }

  /// `long long` would have 128 bits.
  void lower_number(size_t at) {
    std::string text(tokens_[at].text);
    std::erase(text, '\'');
    for (const char* const suffix : {"ll", "LL"}) {
      if (const size_t place = text.find(suffix); place != std::string::npos) text.erase(place, 1);
    }
    out_.replace(tokens_[at], std::move(text));
  }

  void lower_keyword(size_t at) {
    const Token& word = tokens_[at];
    for (const auto& [keyword, in_c] : keywords) {
      if (word == keyword) out_.replace(word, std::string(in_c));
    }
    const bool is_needless =
        (word == "long" && token(at + 1).is_one_of({"long", "double"})) ||
        (word == "static" && token(at + 1).is_one_of({"const", "constexpr"})) ||
        is_followed_by(at - 1, "if", "constexpr");
    if (is_needless) out_.replace(word, "");
  }

  void lower_part(size_t dot) {
    if (dot == 0 || !is_followed_by(dot + 2, "(", ")")) return;
    out_.prepend(tokens_[start_of_operand(tokens_, dot - 1)],
                 concat("(__", tokens_[dot + 1].text, "__ "));
    out_.replace(tokens_.subspan(dot, 4), ")");
  }

  void lower_cast(size_t at) {
    const size_t close = closing_angle(tokens_, at + 1);
    if (token(close + 1) != "(") return;
    out_.replace(tokens_[at], "(");
    out_.replace(tokens_[at + 1], "(");
    out_.replace(tokens_[close], ")");
    out_.append(closer_of(close + 1), ")");
  }

  void lower_alias(size_t at) {
    const size_t end = find_outside_groups(tokens_, at, ";");
    if (end == tokens_.size()) return;
    out_.replace(tokens_.subspan(at, 3), "typedef");
    out_.prepend(tokens_[end], " " + translator_.renamed(tokens_[at + 1].text));
  }

  void lower_template_arguments(size_t at) {
    const size_t close = closing_angle(tokens_, at + 1);
    if (token(close + 1) != "(") return;
    out_.replace(tokens_[at + 1], "_with(");
    out_.replace(tokens_.subspan(close, 2), token(close + 2) == ")" ? "" : ", ");
  }

  /// For a type that starts at `first`, and is followed by the token at `end`.
  void lower_after_type(size_t first, size_t end) {
    const size_t qualifier = token(first - 1) == "::" ? first - 3 : first - 1;
    if (is_followed_by(end, "const", "&")) return lower_reference(end + 1);
    if (token(end) == "&" && token(qualifier) == "const") return lower_reference(end);
    if (token(end).is_one_of({"(", "{"})) {
      if (token(end + 1) == "*" && token(after(tokens_, end)) == "[") return;
      const bool is_cast = token(end) == "(" && count_items(end) == 1;
      out_.prepend(tokens_[first], "((");
      out_.prepend(tokens_[end], ")");
      out_.append(closer_of(end), ")");
      if (!is_cast) make_braces(end);
    } else if (token(end).is_word() && translator_.after_type(tokens_, end) == end &&
               (token(end + 1) == "{" || (is_local_ && token(end + 1) == "("))) {
      out_.prepend(tokens_[end + 1], " = ");
      if (token(end + 1) == "{" || count_items(end + 1) != 1) make_braces(end + 1);
    }
  }

  /// A constant reference becomes a copy. If that could go stale, the compiler is left to refuse
  /// it.
  void lower_reference(size_t ampersand) {
    const size_t end = is_local_ ? find_outside_groups(tokens_, ampersand, ";") : tokens_.size();
    const Tokens declarator = tokens_.subspan(ampersand, end - ampersand);
    for (size_t at = end; at < tokens_.size(); ++at) {
      const bool is_read = tokens_[at].is_word() && contains(declarator, tokens_[at].text);
      if (is_read && may_change(tokens_, at)) return;
    }
    out_.replace(tokens_[ampersand], " ");
  }

  size_t count_items(size_t open) const {
    const size_t end = after(tokens_, open);
    return end < open + 2 ? 0 : split_list(tokens_.subspan(open + 1, end - open - 2)).size();
  }

  void make_braces(size_t open) {
    out_.replace(tokens_[open], count_items(open) == 0 ? "{0" : "{");
    out_.replace(closer_of(open), "}");
  }

  Translator& translator_;
  Rewriting& out_;
  Tokens tokens_;
  bool is_local_;
};

}  // namespace

void lower_expressions(Translator& translator, Tokens tokens, bool is_local) {
  Lowering lowering(translator, tokens, is_local);
  for (size_t at = 0; at < tokens.size(); ++at) lowering.lower(at);
}

}  // namespace plait::kernel
