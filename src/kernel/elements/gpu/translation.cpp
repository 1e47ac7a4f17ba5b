#include "kernel/elements/gpu/translation.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "kernel/elements/gpu/c_declarations.h"
#include "kernel/elements/gpu/c_expressions.h"
#include "kernel/elements/gpu/standard_library.h"
#include "kernel/gpu/standard_headers.h"

namespace plait::kernel {
namespace {

using gpu::Dialect;

/// Words that are free in C++, but not in OpenCL C or in backend/gpu/dialect.h.
bool is_taken(const Token& word) {
  return word.is_one_of(
      {"half",      "local",      "global",     "constant", "kernel",   "generic",  "pipe",
       "read_only", "write_only", "read_write", "vec_step", "KERNEL",   "FUNCTION", "GLOBAL",
       "SHARED",    "CONSTANT",   "BARRIER",    "UNROLL",   "THREAD_X", "THREAD_Y", "BLOCK_X",
       "BLOCK_Y",   "THREADS_X",  "THREADS_Y",  "BLOCKS_X", "BLOCKS_Y"});
}

bool is_assignment(Tokens tokens, size_t at) {
  const Token first = token_at(tokens, at);
  const Token second = token_at(tokens, at + 1);
  if (first == "=") return second != "=";
  if (first.is_one_of({"<", ">"})) return second == first.text && token_at(tokens, at + 2) == "=";
  return first.is_one_of({"+", "-", "*", "/", "%", "&", "|", "^"}) && second == "=";
}

bool is_swapped(Tokens tokens, size_t at) {
  for (size_t call = 0; call < at; ++call) {
    if (reads(tokens, call, {"swap", "("}) && after(tokens, call + 1) > at) return true;
  }
  return false;
}

Words types_in(Tokens tokens) {
  Words types{"bool",    "char",     "short",   "int",       "long",    "unsigned",
              "float",   "double",   "size_t",  "ptrdiff_t", "int8_t",  "uint8_t",
              "int16_t", "uint16_t", "int32_t", "uint32_t",  "int64_t", "uint64_t"};
  for (size_t at = 0; at < tokens.size(); ++at) {
    Token name;
    if (tokens[at] == "typedef") name = tokens[find_outside_groups(tokens, at, ";") - 1];
    if (tokens[at].is_one_of({"struct", "class", "typename", "enum"}) ||
        (tokens[at] == "using" && token_at(tokens, at + 2) == "=")) {
      name = token_at(tokens, at + 1);
    }
    if (name.is_word()) types.insert(name.text);
  }
  return types;
}

/// Replaces what the source takes from C++'s library.
class LibraryUses {
 public:
  LibraryUses(Translator& translator, const TranslationOptions& options)
      : translator_(translator), out_(translator.rewriting), options_(options) {}

  /// Calls of a function that the source declares are left to it.
  void hide(std::string_view name) { hidden_.insert(name); }

  void hide_declared(Tokens tokens) {
    for (size_t at = 0; at < tokens.size(); ++at) {
      const bool is_auto = tokens[at] == "auto";
      const size_t name =
          is_auto || tokens[at] == "void" ? at + 1 : translator_.after_type(tokens, at);
      if (name > at && (is_auto || token_at(tokens, name + 1) == "(")) {
        hide(token_at(tokens, name).text);
      }
    }
  }

  void rewrite(Tokens tokens) {
    for (size_t at = 0; at < tokens.size(); ++at) {
      if (tokens[at].is_word()) rename(tokens, at);
    }
    for (size_t at = 0; at < tokens.size(); ++at) {
      if (tokens[at] == "::") drop_qualifier(tokens, at);
      if (tokens[at].is_word()) rewrite_word(tokens, at);
    }
  }

  std::vector<std::string> functions() const { return {called_.begin(), called_.end()}; }

 private:
  void rename(Tokens tokens, size_t at) {
    const bool ends_number =
        token_at(tokens, at - 1) == "." && token_at(tokens, at - 2).is_number();
    if (!ends_number) out_.replace(tokens[at], translator_.renamed(tokens[at].text));
  }

  /// Whether the `::` at `at` is that of the global namespace or of `std`.
  static bool is_standard_scope(Tokens tokens, size_t at) {
    const Token before = token_at(tokens, at - 1);
    if (before == "std") {
      return token_at(tokens, at - 2) != "::" || is_standard_scope(tokens, at - 2);
    }
    return before.is_word() ? leads_expression(before) : before != ">";
  }

  void drop_qualifier(Tokens tokens, size_t at) {
    if (!is_standard_scope(tokens, at)) return;
    const size_t first = token_at(tokens, at - 1) == "std" ? at - 1 : at;
    out_.replace(tokens.subspan(first, at + 1 - first), " ");
  }

  void rewrite_word(Tokens tokens, size_t& at) {
    const Token& word = tokens[at];
    const Token before = token_at(tokens, at - 1);
    if (before == "." || reads(tokens, at - 2, {"-", ">"})) return;
    if (before == "::" && !is_standard_scope(tokens, at - 1)) return;
    if (reads(tokens, at, {"using", "std"}) || reads(tokens, at, {"using", "namespace", "std"})) {
      const size_t end = find_outside_groups(tokens, at, ";");
      out_.erase(tokens.subspan(at, end - at));
      at = end;
    } else if (options_.sized.contains(word.text) &&
               reads(tokens, at + 1, {".", "size", "(", ")"})) {
      out_.replace(tokens.subspan(at, 5), concat("plait_size_", word.text));
    } else if (reads(tokens, at, {"numeric_limits", "<"})) {
      rewrite_limit(tokens, at);
    } else if (reads(tokens, at, {"complex", "<"})) {
      rewrite_type_argument(tokens, at, "PLAIT_COMPLEX");
    } else if (before == "::" || !hidden_.contains(word.text)) {
      rewrite_call(tokens, at);
    }
  }

  /// `name<T>` becomes `macro(T)`.
  void rewrite_type_argument(Tokens tokens, size_t at, std::string_view macro) {
    const size_t close = closing_angle(tokens, at + 1);
    if (close == tokens.size()) return;
    out_.replace(tokens.subspan(at, 2), concat(macro, "("));
    out_.replace(tokens[close], ")");
  }

  void rewrite_limit(Tokens tokens, size_t at) {
    const size_t close = closing_angle(tokens, at + 1);
    const std::string_view limit = token_at(tokens, close + 2).text;
    if (!reads(tokens, close + 1, {"::", limit, "(", ")"}) || !is_numeric_limit(limit)) return;
    rewrite_type_argument(tokens, at, concat("plait_limit_", limit));
    out_.erase(tokens.subspan(close + 1, 4));
  }

  void rewrite_call(Tokens tokens, size_t at) {
    const Token& word = tokens[at];
    if (reads(tokens, at, {"swap", "("})) return out_.replace(word, "plait_swap");
    if (!is_standard_function(word.text, options_.has_complex)) return;
    // In `max<T>(a, b)`, the result is cast in place of the operands.
    const size_t close = translator_.after_type(tokens, at + 2);
    const bool is_typed =
        token_at(tokens, at + 1) == "<" && close > at + 2 && reads(tokens, close, {">", "("});
    if (!is_typed && token_at(tokens, at + 1) != "(") return;
    called_.insert(word.text);
    const std::string function = concat("plait_std_", word.text);
    if (!is_typed) return out_.replace(word, function);
    out_.replace(tokens.subspan(at, 2), "(");
    out_.replace(tokens[close], ")" + function);
  }

  Translator& translator_;
  Rewriting& out_;
  const TranslationOptions& options_;
  Words hidden_;
  Words called_;
};

/// The source's directives, and what they need before and after it.
struct Directives {
  Directives(Translator& translator, Dialect dialect) : all(find_directives(translator.source)) {
    for (const Tokens directive : all) {
      if (reads(directive, 0, {"include"})) {
        // A header can't be read inside a namespace.
        if (!includes_standard_header(directive)) before += concat("#", join(directive), "\n");
        translator.rewriting.erase(directive);
      } else if (reads(directive, 0, {"pragma"}) && dialect == Dialect::opencl) {
        translator.rewriting.erase(directive);
      } else if (reads(directive, 0, {"define"}) && directive.size() > 1) {
        macros.insert(directive[1].text);
      }
    }
  }

  std::vector<std::vector<Token>> all;
  std::string before;
  Words macros;
};

}  // namespace

size_t Translator::after_type(Tokens tokens, size_t at) const {
  if (reads(tokens, at, {"complex", "<"})) {
    return std::min(closing_angle(tokens, at + 1) + 1, tokens.size());
  }
  if (reads(tokens, at, {"decltype", "("})) return after(tokens, at + 1);
  return types.contains(token_at(tokens, at).text) ? at + 1 : at;
}

std::string Translator::renamed(std::string_view word) const {
  return concat(globals.contains(word) ? prefix : "", word, is_taken({word}) ? "_" : "");
}

size_t closing_angle(Tokens tokens, size_t open) {
  int depth = 0;
  for (size_t at = open; at < tokens.size(); at = after(tokens, at)) {
    if (tokens[at] == "<") ++depth;
    if (tokens[at] == ">" && --depth == 0) return at;
  }
  return tokens.size();
}

bool leads_expression(const Token& token) {
  return token.is_one_of({"return", "else", "case", "do", "and", "or", "not"});
}

bool is_step(Tokens tokens, size_t at) {
  return reads(tokens, at, {"+", "+"}) || reads(tokens, at, {"-", "-"});
}

bool may_change(Tokens tokens, size_t at) {
  size_t end = at + 1;
  while (token_at(tokens, end).is_one_of({"[", "."})) {
    end = tokens[end] == "[" ? after(tokens, end) : end + 2;
  }
  return token_at(tokens, at - 1) == "&" || is_swapped(tokens, at) || is_step(tokens, at - 2) ||
         is_step(tokens, end) || is_assignment(tokens, end);
}

Translation translate(std::string_view source, const TranslationOptions& options) {
  const bool is_cuda = options.dialect == Dialect::cuda;
  const std::vector<Token> code = tokenize(source);
  Translator translator{.source = source, .types = types_in(code), .prefix = options.label + "_"};
  const Directives directives(translator, options.dialect);
  if (!is_cuda) note_globals(translator, code);

  LibraryUses uses(translator, options);
  uses.hide_declared(code);
  for (const Words* own : {&directives.macros, &std::as_const(translator).globals}) {
    for (const std::string_view name : *own) uses.hide(name);
  }
  for (const Tokens directive : directives.all) {
    if (!token_at(directive, 0).is_one_of({"define", "undef", "if", "elif", "ifdef", "ifndef"})) {
      continue;
    }
    uses.rewrite(directive.subspan(1));
    if (!is_cuda && directive[0] == "define") lower_expressions(translator, directive, false);
  }
  uses.rewrite(code);
  if (!is_cuda) lower_declarations(translator, code);

  std::string text = directives.before + define_constants(source, options.dialect);
  const std::string body = translator.rewriting.text();
  text += is_cuda ? concat("namespace ", options.label, " {\n", body, "}\n") : body;
  for (const std::string_view macro : directives.macros) {
    text +=
        concat("#undef ", translator.renamed(macro), "\n", define_constant(macro, options.dialect));
  }
  return {text, is_cuda ? options.label + "::" : translator.prefix, uses.functions()};
}

}  // namespace plait::kernel
