#include "kernel/source.h"

#include <algorithm>
#include <iterator>
#include <sstream>
#include <utility>

#include "base/host.h"

namespace plait::kernel {
namespace {

using compile::Build;
using compile::CompileError;
using compile::Language;
using compile::Recipe;

Recipe with_own_flags(Recipe recipe) {
  // Without contraction, a kernel's arithmetic gives the bits that NumPy's does. Symbolic binding
  // keeps a function called `step` or `index` from being taken for the C library's.
  std::vector<std::string> flags{"-O3", "-ffp-contract=off", "-Wl,-Bsymbolic"};
#if defined(__x86_64__)
  flags.emplace_back("-march=native");
#endif
  if (recipe.language != Language::fortran) flags.emplace_back("-fno-math-errno");
  recipe.flags.insert(recipe.flags.begin(), flags.begin(), flags.end());
  recipe.link_flags.emplace_back("-lm");
  return recipe;
}

Build build_unlocked(const Recipe& recipe) {
  std::optional<Build> build;
  run_unlocked([&] { build = compile::build_library(recipe); });
  return *std::move(build);
}

/// GNU Fortran's prototypes show a descriptor as a plain pointer, but its dump of the code doesn't.
void refuse_descriptors(const std::string& name, const std::string& dump) {
  std::istringstream lines(dump);
  bool is_inside = false;
  for (std::string line; std::getline(lines, line);) {
    const auto has = [&](std::string_view text) { return line.find(text) != std::string::npos; };
    // Each procedure opens with ";; Function name (symbol, ...". Only its body is indented.
    if (line.starts_with(";; Function ")) is_inside = has(concat(" (", name, ","));
    if (!is_inside || line.starts_with(' ') || !has("struct CFI_cdesc")) continue;
    throw TypeError(name, " has an argument that is a pointer, allocatable, or of assumed shape ",
                    "or length, and so needs a descriptor that plait doesn't make. Give it an ",
                    "explicit shape, as in x(n).");
  }
}

}  // namespace

Source::Source(Recipe recipe) : recipe_(with_own_flags(std::move(recipe))) {
  if (recipe_.language == Language::fortran) return;
  const std::vector<Token> tokens = tokenize(recipe_.source);
  recipe_.prelude = prelude_for(tokens);
  declarations_ = find_declarations(tokens);
}

Build Source::build_with_probes(std::span<const Declaration> functions) const {
  Recipe recipe = recipe_;
  recipe.source += probes_for(tokenize(recipe_.source), recipe_.language, functions);
  return build_unlocked(recipe);
}

Build Source::build() const {
  std::vector<Declaration> certain;
  std::ranges::copy_if(declarations_, std::back_inserter(certain), &Declaration::is_certain);
  if (certain.empty()) return build_unlocked(recipe_);
  try {
    return build_with_probes(certain);
  } catch (const CompileError&) {
    return build_unlocked(recipe_);  // Either the source is at fault, or a probe misread it.
  }
}

Finding Source::find(const SharedLibrary& library, const std::string& name) const {
  for (const Declaration& declaration : declarations_) {
    if (declaration.name != name || !declaration.is_certain) continue;
    if (std::optional<Finding> finding = read_probe(library, declaration)) return *finding;
  }
  if (!library.has(name)) fail_to_find(name);
  const bool is_fortran = recipe_.language == Language::fortran;
  return {library.address_of(name), is_fortran ? ask_fortran_compiler(name) : probe_apart(name)};
}

/// A probe that may not compile gets a build of its own, of which only the answer is used.
std::optional<Prototype> Source::probe_apart(const std::string& name) const {
  std::vector<Declaration> readings;
  std::ranges::copy_if(declarations_, std::back_inserter(readings),
                       [&](const Declaration& declaration) { return declaration.name == name; });
  if (readings.empty() && recipe_.language == Language::cpp) readings.push_back({name});
  for (const Declaration& reading : readings) {
    try {
      const auto finding = read_probe(build_with_probes({&reading, 1}).library, reading);
      if (finding && finding->prototype) return finding->prototype;
    } catch (const CompileError&) {
      continue;
    }
  }
  return std::nullopt;
}

/// GNU Fortran prints a line of C for each `bind(C)` procedure, such as "void f (float *x);".
std::optional<Prototype> Source::ask_fortran_compiler(const std::string& name) const {
  Recipe recipe = recipe_;
  recipe.flags.insert(recipe.flags.end(),
                      {"-fc-prototypes", "-fdump-tree-cfg=stdout", "-w", "-O0"});
  recipe.keeps_messages = true;
  std::string lines;
  try {
    lines = build_unlocked(recipe).messages;
  } catch (const CompileError&) {
    return std::nullopt;
  }
  refuse_descriptors(name, lines);
  for (const Declaration& declaration : find_declarations(tokenize(lines))) {
    if (declaration.name != name) continue;
    Prototype prototype{parse_type(declaration.result), {}};
    for (const Declaration::Parameter& parameter : declaration.parameters) {
      prototype.parameters.push_back(parse_type(parameter.text));
    }
    return prototype;
  }
  return std::nullopt;
}

void Source::fail_to_find(const std::string& name) const {
  const std::string missing = concat("the library has no function '", name, "'");
  if (recipe_.language == Language::fortran) {
    throw ValueError(missing, ". It must be bind(C), which puts its name in lower case.");
  }
  std::string others;
  for (const Declaration& declaration : declarations_) {
    if (declaration.is_certain) others += concat(others.empty() ? "" : ", ", declaration.name);
  }
  const bool is_declared = std::ranges::count(declarations_, name, &Declaration::name) > 0;
  if (is_declared && recipe_.language == Language::cpp) {
    throw ValueError(missing, " that others can call. Declare it extern \"C\", and not inline.");
  }
  if (is_declared) throw ValueError(missing, " that others can call. Is it static or inline?");
  throw ValueError(missing, others.empty() ? "" : "; it has ", others);
}

}  // namespace plait::kernel
