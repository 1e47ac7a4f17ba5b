#include "kernel/declarations.h"

#include <algorithm>
#include <optional>

namespace plait::kernel {
namespace {

bool is_annotation(const Token& token) {
  return token.is_one_of({"__attribute__", "__declspec", "alignas", "_Alignas", "_Pragma", "asm",
                          "__asm__", "noexcept", "throw", "__launch_bounds__"});
}

bool is_qualifier(const Token& token) {
  return token.is_one_of(
      {"const", "volatile", "restrict", "__restrict", "__restrict__", "struct", "union", "enum"});
}

bool ends_in_name(Tokens parameter) {
  if (parameter.size() < 2) return false;
  const Token& last = parameter.back();
  const bool is_keyword = last.is_one_of({"char", "short", "int", "long", "float", "double",
                                          "signed", "unsigned", "_Complex", "complex"});
  const Tokens rest = parameter.first(parameter.size() - 1);
  return last.is_word() && !is_keyword && !is_qualifier(last) && rest.back() != "::" &&
         !std::ranges::all_of(rest, is_qualifier);
}

std::vector<Declaration::Parameter> read_parameters(Tokens list) {
  std::vector<Declaration::Parameter> parameters;
  if (list.size() == 1 && list[0] == "void") return parameters;
  for (const Tokens item : split_list(list)) parameters.push_back(read_parameter(item));
  return parameters;
}

/// Where the last parentheses open that are not part of an annotation, if `head` is a function's.
std::optional<size_t> find_parameters(Tokens head) {
  std::optional<size_t> open;
  for (size_t at = 0; at < head.size(); at = after(head, at)) {
    if (head[at].is_one_of({"=", ":", "typedef", "operator", "using"})) return std::nullopt;
    if (head[at] == "(" && at > 0 && !is_annotation(head[at - 1])) open = at;
  }
  const bool is_named = open && *open >= 2 && head[*open - 1].is_word() && head[*open - 2] != "::";
  return is_named ? open : std::nullopt;
}

std::optional<Declaration> read_declaration(Tokens head, bool has_body) {
  const std::optional<size_t> open = find_parameters(head);
  if (!open) return std::nullopt;
  const Tokens group = head.subspan(*open, after(head, *open) - *open);
  if (group.back() != ")") return std::nullopt;
  const Tokens list = group.subspan(1, group.size() - 2);

  Declaration declaration{std::string(head[*open - 1].text), join(head.first(*open - 1)),
                          read_parameters(list)};
  declaration.is_private = std::ranges::any_of(head.first(*open), [](const Token& token) {
    return token.is_one_of({"static", "inline", "__inline__", "constexpr", "template"});
  });
  const bool is_plain = std::ranges::none_of(declaration.parameters, [](const auto& parameter) {
    return parameter.type.find_first_of("(.") != std::string::npos;
  });
  declaration.is_certain = has_body && is_plain && !declaration.is_private &&
                           std::ranges::none_of(group, &Token::is_conditional);
  return declaration;
}

bool opens_linkage_block(Tokens head) {
  return head.size() >= 2 && head[head.size() - 2] == "extern" && head.back().text[0] == '"';
}

void doubt_overloads(std::vector<Declaration>& declarations) {
  std::vector<std::string> defined;
  for (const Declaration& declaration : declarations) {
    if (declaration.is_certain || declaration.is_private) defined.push_back(declaration.name);
  }
  for (Declaration& declaration : declarations) {
    if (std::ranges::count(defined, declaration.name) > 1) declaration.is_certain = false;
  }
}

}  // namespace

Declaration::Parameter read_parameter(Tokens tokens) {
  Declaration::Parameter parameter{join(tokens), {}};
  std::vector<Token> type;
  for (size_t at = 0, end = 0; at < tokens.size() && tokens[at] != "="; at = end) {
    end = after(tokens, at);
    if (tokens[at] == "[") {
      ++parameter.brackets;
    } else if (is_annotation(tokens[at]) && end < tokens.size()) {
      end = after(tokens, end);
    } else if (tokens[at] != "register") {
      type.insert(type.end(), &tokens[at], tokens.data() + end);
    }
  }
  if (ends_in_name(type)) type.pop_back();
  if (parameter.brackets > 0) type.push_back({"*"});
  parameter.type = join(type);
  return parameter;
}

bool needs_typedef(Tokens source, std::string_view type) {
  const auto defines = [&](const Token& a, const Token& b) {
    return a == type && b.is_one_of({";", "="});
  };
  return contains(source, type) && std::ranges::adjacent_find(source, defines) == source.end();
}

std::vector<Declaration> find_declarations(Tokens source) {
  std::vector<Declaration> declarations;
  size_t first = 0;
  for (size_t at = 0, end = 0; at < source.size(); at = end) {
    const Tokens head = source.subspan(first, at - first);
    end = source[at] == "{" && opens_linkage_block(head) ? at + 1 : after(source, at);
    if (!source[at].is_one_of({";", "{", "}"})) continue;
    if (std::optional<Declaration> found = read_declaration(head, source[at] == "{")) {
      declarations.push_back(*std::move(found));
    }
    first = end;
  }
  doubt_overloads(declarations);
  return declarations;
}

}  // namespace plait::kernel
