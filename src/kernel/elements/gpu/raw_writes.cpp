#include "kernel/elements/gpu/raw_writes.h"

#include <algorithm>

#include "base/text.h"
#include "kernel/elements/gpu/translation.h"
#include "kernel/elements/wording.h"

namespace plait::kernel {
namespace {

using Role = Scope::Role;
using Variable = Scope::Variable;

/// Whether `i` is the element's number throughout.
bool keeps_position(Tokens tokens, const Scope& scope) {
  const auto found = std::ranges::find(scope.variables, "i", &Variable::name);
  if (found == scope.variables.end() || found->role != Role::position) return false;
  for (size_t at = 0; at < tokens.size(); ++at) {
    const Token before = token_at(tokens, at - 1);
    const bool is_declared = before.is_word() && !leads_expression(before);
    if (tokens[at] == "i" && (is_declared || may_change(tokens, at))) return false;
  }
  return true;
}

/// One place where a raw output is named.
class Use {
 public:
  Use(Tokens tokens, size_t at)
      : tokens_(tokens),
        at_(at),
        next_(token(at + 1) == "[" ? after(tokens, at + 1) : at),
        end_(find_outside_groups(tokens, at, ";")) {}

  bool is_at_position() const {
    const bool escapes = token(at_ - 1) == "&" && token(at_ - 3) != "atomicAdd";
    return reads(tokens_, at_ + 1, {"[", "i", "]"}) && !escapes;
  }

  bool is_store() const {
    return is_statement(at_) && token(next_) == "=" && token(next_ + 1) != "=";
  }

  bool is_addition() const {
    return is_atomic_add() || is_compound() || is_prefixed() || is_suffixed();
  }

  void rewrite_addition(Rewriting& out, std::string_view type) const {
    if (is_atomic_add()) return out.replace(tokens_[call()], "plait_add");
    const size_t sign = is_prefixed() ? at_ - 2 : next_;
    const std::string amount =
        concat(", ", tokens_[sign].text, "(", type, ")(", is_compound() ? "" : "1");
    out.erase(tokens_.subspan(sign, 2));
    out.prepend(tokens_[at_], "plait_add(&");
    out.append(tokens_[next_ - 1], amount);
    out.prepend(tokens_[end_], "))");
  }

  void rewrite_store(Rewriting& out, std::string_view type) const {
    const std::string_view name = tokens_[at_].text;
    out.replace(tokens_.subspan(at_, 2), "{ const int64_t plait_place = (");
    out.replace(tokens_.subspan(next_ - 1, 2), concat("); const ", type, " plait_value = ("));
    out.replace(tokens_[end_], concat("); if (plait_wins(plait_owners_", name,
                                      " + plait_place, plait_turn, plait_claims)) ", name,
                                      "[plait_place] = plait_value; }"));
  }

 private:
  Token token(size_t at) const { return token_at(tokens_, at); }

  bool starts_statement(size_t at) const {
    return at == 0 || token(at - 1).is_one_of({";", "{", "}", ")", "else"});
  }

  /// Whether one expression, with this subscript in it, runs from `first` to a semicolon.
  bool is_statement(size_t first) const {
    return next_ > at_ && starts_statement(first) && token(end_) == ";" &&
           find_outside_groups(tokens_, at_, ",") > end_;
  }

  size_t call() const { return at_ - (token(at_ - 1) == "&" ? 3 : 2); }

  bool is_atomic_add() const {
    return reads(tokens_, call(), {"atomicAdd", "("}) && starts_statement(call()) &&
           token(after(tokens_, call() + 1)) == ";";
  }

  bool is_compound() const {
    return is_statement(at_) && token(next_).is_one_of({"+", "-"}) && token(next_ + 1) == "=";
  }

  bool is_prefixed() const {
    return is_step(tokens_, at_ - 2) && is_statement(at_ - 2) && end_ == next_;
  }
  bool is_suffixed() const {
    return is_step(tokens_, next_) && is_statement(at_) && end_ == next_ + 2;
  }

  Tokens tokens_;
  size_t at_;
  size_t next_;  ///< After the subscript, or `at_` if there is none.
  size_t end_;
};

std::vector<Use> uses_of(Tokens tokens, std::string_view name) {
  std::vector<Use> uses;
  for (size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at] == name && !reads(tokens, at + 1, {".", "size"})) uses.emplace_back(tokens, at);
  }
  return uses;
}

bool is_in_a_macro(const Snippet& snippet, std::string_view name) {
  std::string text = concat(snippet.setting().preamble, "\n", snippet.statements());
  for (const std::string& option : snippet.setting().options) text += concat("\n#", option);
  return std::ranges::any_of(find_directives(text),
                             [&](Tokens words) { return contains(words, name); });
}

bool has_atomic_add(DType dtype) { return !is_complex(dtype) && itemsize(dtype) >= 4; }

}  // namespace

std::optional<ParallelWrites> find_parallel_writes(const Snippet& snippet, const Scope& scope) {
  const std::string statements = snippet.statements() + "\n;";
  const std::vector<Token> tokens = tokenize(statements);
  Rewriting rewriting(statements);
  ParallelWrites writes;
  for (const Variable& output : scope.variables) {
    if (output.role != Role::raw_output) continue;
    if (is_in_a_macro(snippet, output.name)) return std::nullopt;
    const DType dtype = computed_type(output.dtype);
    const std::vector<Use> uses = uses_of(tokens, output.name);
    if (uses.empty()) continue;
    if (keeps_position(tokens, scope) && std::ranges::all_of(uses, &Use::is_at_position)) continue;
    if (has_atomic_add(dtype) && std::ranges::all_of(uses, &Use::is_addition)) {
      for (const Use& use : uses) use.rewrite_addition(rewriting, type_name(dtype));
      writes.added.push_back(dtype);
    } else if (std::ranges::all_of(uses, &Use::is_store)) {
      for (const Use& use : uses) use.rewrite_store(rewriting, type_name(dtype));
      writes.contested.push_back(output.name);
    } else {
      return std::nullopt;
    }
  }
  writes.statements = rewriting.text();
  return writes;
}

}  // namespace plait::kernel
