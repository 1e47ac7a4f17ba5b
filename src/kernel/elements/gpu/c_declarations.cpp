#include "kernel/elements/gpu/c_declarations.h"

#include <algorithm>
#include <optional>

#include "base/text.h"
#include "kernel/elements/gpu/c_expressions.h"

namespace plait::kernel {
namespace {

bool is_specifier(const Token& token) {
  return token.is_one_of({"static", "inline", "constexpr", "extern", "\"C\"", "__device__",
                          "__host__", "__forceinline__", "__constant__"});
}

/// A declaration outside any function, with its `;` or its body.
struct Item {
  explicit Item(Tokens tokens) : all(tokens) {
    if (reads(all, 0, {"template", "<"})) start = std::min(closing_angle(all, 1) + 1, all.size());
    if (token_at(all, start).is_one_of({"typedef", "using", "static_assert"})) return;
    for (size_t at = start; at < all.size() && !all[at].is_one_of({"=", "{"});
         at = after(all, at)) {
      const Token before = token_at(all, at - 1);
      const bool is_named = at > start + 1 && before.is_word();
      if (all[at] == "(" && is_named && !before.is_one_of({"__attribute__", "decltype"})) open = at;
    }
    if (open && all.back() == "}") body = find_outside_groups(all, *open, "{");
  }

  const Token& name() const { return all[*open - 1]; }
  Tokens result() const { return all.subspan(start, *open - 1 - start); }
  bool deduces_result() const { return contains(result(), "auto"); }

  std::vector<Tokens> parameters() const {
    const Tokens list = all.subspan(*open + 1, after(all, *open) - *open - 2);
    return reads(list, 0, {"void"}) && list.size() == 1 ? std::vector<Tokens>() : split_list(list);
  }

  std::vector<Tokens> template_parameters() const {
    return start > 2 ? split_list(all.subspan(2, start - 3)) : std::vector<Tokens>();
  }

  /// A macro can't hold conditions, so such a template is left for the compiler to refuse.
  bool becomes_macro() const {
    if (!body || *body == all.size() || (start == 0 && !deduces_result())) return false;
    const std::string_view text(all.front().text.data(), all.back().text.data());
    return text.find("#if") == std::string_view::npos && !contains(all.first(*body), "=") &&
           std::ranges::none_of(template_parameters(), &Tokens::empty) &&
           std::ranges::none_of(parameters(), &Tokens::empty);
  }

  Tokens all;
  size_t start = 0;            ///< After any `template <...>`.
  std::optional<size_t> open;  ///< Of a function's parameters.
  std::optional<size_t> body;
};

std::vector<Item> items_of(Tokens source) {
  std::vector<Item> items;
  size_t first = 0;
  for (size_t at = 0, end = 0; at < source.size(); at = end) {
    end = after(source, at);
    const bool is_body = source[at] == "{" && token_at(source, at - 1).is_one_of({")", "noexcept"});
    if (!is_body && source[at] != ";") continue;
    if (at > first) items.emplace_back(source.subspan(first, end - first));
    first = end;
  }
  return items;
}

/// The types, variables and enumerators among some tokens.
void note_names(Words& names, Tokens tokens) {
  for (size_t at = 0; at + 1 < tokens.size(); at = after(tokens, at)) {
    if (tokens[at] == "{" && contains(tokens.first(at), "enum")) {
      note_names(names, tokens.subspan(at + 1, after(tokens, at) - at - 1));
    }
    const bool is_name = tokens[at].is_word() && !tokens[at].is_one_of({"struct", "enum", "union"});
    if (is_name && tokens[at + 1].is_one_of({"=", ",", ";", "[", "{", "}"})) {
      names.insert(tokens[at].text);
    }
    while (tokens[at] == "=" && at + 1 < tokens.size()) {
      at = std::min(find_outside_groups(tokens, at, ","), tokens.size() - 1);
    }
  }
}

/// Makes two macros: `f_with(types, arguments)`, and `f(arguments)` if the types can be deduced.
class Macro {
 public:
  Macro(Translator& translator, const Item& item)
      : out_(translator.rewriting), item_(item), name_(translator.renamed(item.name().text)) {}

  std::string text() {
    for (const Tokens parameter : item_.parameters()) add_parameter(parameter);
    for (const Tokens parameter : item_.template_parameters()) add_template_parameter(parameter);
    std::string text = concat("#define ", name_, "_with(", list({type_names_, names_}), ") ({ ",
                              label(), captures_, types_, variables_, body(), " })\n");
    if (std::ranges::count(deduced_, "") > 0) return text;
    return concat(text, "#define ", name_, "(", list({names_}), ") ", name_, "_with(",
                  list({deduced_, names_}), ")\n");
  }

 private:
  using Texts = std::vector<std::string>;

  static std::string list(std::initializer_list<Texts> parts) {
    std::string text;
    for (const Texts& part : parts) {
      for (const std::string& item : part) text += concat(text.empty() ? "" : ", ", item);
    }
    return text;
  }

  static bool is_pointer(Tokens parameter) {
    return contains(parameter, "*") || contains(parameter, "[");
  }

  /// The arguments are all evaluated before a parameter can hide a name in one of them.
  void add_parameter(Tokens parameter) {
    const std::string argument = concat("plait_argument_", names_.size());
    const std::string copy = concat(name_, "_argument_", names_.size());
    names_.push_back(argument);
    captures_ += concat("__auto_type ", copy, " = (", argument, "); ");
    // A pointer keeps its own type, which has its address space.
    const Tokens name = parameter.first(find_outside_groups(parameter, 0, "[")).last(1);
    variables_ += concat(
        is_pointer(parameter) ? "__auto_type " + out_.text_of(name) : out_.text_of(parameter),
        " = ", copy, "; ");
  }

  void add_template_parameter(Tokens parameter) {
    const std::string given = concat("plait_type_", type_names_.size());
    const std::string copy = concat(name_, "_type_", type_names_.size());
    const std::string name = out_.text_of(parameter.last(1));
    const bool is_type = parameter[0].is_one_of({"class", "typename"});
    type_names_.push_back(given);
    captures_ += is_type ? concat("typedef ", given, " ", copy, "; ")
                         : concat("enum { ", copy, " = ", given, " }; ");
    types_ += is_type ? concat("typedef ", copy, " ", name, "; ")
                      : concat("enum { ", name, " = ", copy, " }; ");
    deduced_.push_back(is_type ? deduce(parameter.back().text) : "");
  }

  /// Empty if no parameter has the type.
  std::string deduce(std::string_view type) const {
    const std::vector<Tokens> parameters = item_.parameters();
    for (size_t i = 0; i < parameters.size(); ++i) {
      if (!contains(parameters[i], type)) continue;
      const std::string value = concat(is_pointer(parameters[i]) ? "*(" : "(", names_[i], ")");
      return concat("PLAIT_TYPE_OF(", contains(parameters[i], "complex") ? "__real__ " : "", value,
                    ")");
    }
    return "";
  }

  std::string label() const { return concat("__label__ ", name_, "_end; "); }

  std::string body() {
    const Tokens inside = item_.all.subspan(*item_.body + 1, item_.all.size() - *item_.body - 2);
    if (item_.deduces_result()) {
      return concat("goto ", name_, "_end; ", name_, "_end:; ", last_value(inside));
    }
    const bool is_void = contains(item_.result(), "void");
    const std::string result = name_ + "_result";
    for (size_t at = 0; at < inside.size(); ++at) {
      const size_t end = find_outside_groups(inside, at, ";");
      if (inside[at] != "return" || end == inside.size()) continue;
      out_.replace(inside[at], is_void ? "{ " : concat("{ ", result, " = "));
      out_.append(inside[end], concat(" goto ", name_, "_end; }"));
    }
    const std::string statements =
        concat("{ ", out_.text_of(inside), " } goto ", name_, "_end; ", name_, "_end: ");
    if (is_void) return statements + ";";
    return concat(out_.text_of(item_.result()), " ", result, "; ", statements, ";", result, ";");
  }

  /// The body of a function whose one `return` is its last statement. The compiler refuses others.
  std::string last_value(Tokens inside) {
    for (size_t at = 0; at < inside.size(); ++at) {
      if (inside[at] != "return") continue;
      const bool is_last = find_outside_groups(inside, at, ";") + 1 == inside.size() &&
                           token_at(inside, at - 1).is_one_of({"", ";", "}"});
      out_.replace(inside[at], is_last ? "" : "auto_needs_one_return_at_the_end + ");
    }
    return out_.text_of(inside);
  }

  Rewriting& out_;
  const Item& item_;
  std::string name_;
  Texts names_, type_names_, deduced_;
  std::string captures_, types_, variables_;
};

/// The line on which a token is, by the last `#line` before it, as such a directive.
std::string line_directive(std::string_view source, const Token& token) {
  const std::string_view before(source.data(), token.text.data());
  const size_t mark = before.rfind("#line 1 ");
  if (mark == std::string_view::npos) return "";
  const std::string_view since = before.substr(mark + std::string_view("#line 1 ").size());
  return concat("#line ", std::ranges::count(since, '\n'), " ", since.substr(0, since.find('\n')),
                "\n");
}

void lower_item(Translator& translator, const Item& item) {
  Rewriting& out = translator.rewriting;
  const Tokens head = item.all.first(item.body.value_or(item.all.size()));
  lower_expressions(translator, head, false);
  lower_expressions(translator, item.all.subspan(head.size()), true);
  for (const Token& token : head) {
    if (is_specifier(token)) out.replace(token, "");
  }
  const Token& first = item.all.front();
  if (item.becomes_macro()) {
    const std::string line = line_directive(translator.source, first);
    out.replace(item.all, concat("\n", line, Macro(translator, item).text(), line));
  } else if (item.open) {
    out.prepend(first, "PLAIT_OVERLOAD ");
  } else if (first.is_one_of({"struct", "enum"}) && token_at(item.all, 2) == "{") {
    const std::string name = translator.renamed(item.all[1].text);
    out.append(item.all.back(), concat(" typedef ", first.text, " ", name, " ", name, ";"));
  } else if (!first.is_one_of(
                 {"typedef", "using", "static_assert", "struct", "enum", "template"})) {
    out.prepend(first, contains(head, "const") ? "__constant " : "__constant const ");
  }
}

}  // namespace

void note_globals(Translator& translator, Tokens source) {
  for (const Item& item : items_of(source)) {
    if (item.becomes_macro()) translator.templates.insert(item.name().text);
    if (item.open) {
      translator.globals.insert(item.name().text);
    } else if (item.all[0] != "using" || token_at(item.all, 2) == "=") {
      note_names(translator.globals, item.all);
    }
  }
}

void lower_declarations(Translator& translator, Tokens source) {
  for (const Item& item : items_of(source)) lower_item(translator, item);
}

}  // namespace plait::kernel
