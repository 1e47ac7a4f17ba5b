#include "compile/compiler.h"

#include <unistd.h>

#include <array>
#include <cctype>
#include <utility>

#include "compile/digest.h"
#include "compile/files.h"

namespace plait::compile {
namespace {

struct Conventions {
  std::string_view language;
  std::string_view variable;
  std::string_view usual_names;
  std::string_view source_name;
};

/// In the order of `Language`. The capital F asks for the preprocessor, which lists the includes.
constexpr std::array<Conventions, 3> conventions{{
    {"C", "CC", "cc gcc clang", "source.c"},
    {"C++", "CXX", "c++ g++ clang++", "source.cpp"},
    {"Fortran", "FC", "gfortran flang", "source.F90"},
}};

/// These change which headers, libraries or tools a compiler picks.
constexpr std::array search_variables{"CPATH",          "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH",
                                      "LIBRARY_PATH",   "LD_RUN_PATH",    "COMPILER_PATH",
                                      "GCC_EXEC_PREFIX"};

/// Where the C library looks when there is no PATH.
constexpr std::string_view default_search_path = "/bin:/usr/bin";

bool is_program(const Path& path) {
  const auto status = status_of(path);
  return status && S_ISREG(status->st_mode) && access(path.c_str(), X_OK) == 0;
}

/// In the order of the PATH. Its relative folders are skipped, so that a program can't come to be
/// run merely by lying in the working folder.
std::vector<Path> programs_named(const std::string& name, const Environment& environment) {
  if (name.find('/') != std::string::npos) {
    if (!is_program(name)) return {};
    return {std::filesystem::absolute(name)};
  }
  const std::string folders = environment.get("PATH");
  std::vector<Path> programs;
  for (const Path folder : split(folders.empty() ? default_search_path : folders, ':')) {
    if (folder.is_absolute() && is_program(folder / name)) programs.push_back(folder / name);
  }
  return programs;
}

std::vector<std::string> split_command(std::string_view command) {
  std::string words;
  char open_quote = 0;
  for (const char letter : command) {
    if (open_quote == 0 && (letter == '"' || letter == '\'')) {
      open_quote = letter;
    } else if (letter == open_quote) {
      open_quote = 0;
    } else {
      words += open_quote == 0 && std::isspace(static_cast<uint8_t>(letter)) != 0 ? '\0' : letter;
    }
  }
  return split(words, '\0');
}

std::string describe_program(const Path& path) {
  std::error_code ignored;
  const FileStatus status = status_of(path).value_or(FileStatus{});
  return concat(std::filesystem::canonical(path, ignored).native(), " ", status.st_size, " ",
                to_time(status.st_mtim).time_since_epoch().count());
}

/// A wrapper such as ccache runs a program that a later word names, or the next of its own name on
/// the PATH, so all of those count.
std::string identify(const std::vector<std::string>& words, const Environment& environment) {
  std::vector<std::string> facts = words;
  for (const std::string& word : words) {
    for (const Path& path : programs_named(word, environment))
      facts.push_back(describe_program(path));
  }
  for (const char* variable : search_variables) facts.push_back(environment.get(variable));
  return digest_of_list(facts);
}

std::optional<Compiler> resolve(const std::string& command, const Environment& environment) {
  const bool is_one_path = command.find('/') != std::string::npos && is_program(command);
  std::vector<std::string> words = is_one_path ? std::vector{command} : split_command(command);
  if (words.empty()) return std::nullopt;
  const std::vector<Path> programs = programs_named(words.front(), environment);
  if (programs.empty()) return std::nullopt;

  std::string identity = identify(words, environment);
  words.front() = programs.front();
  return Compiler{std::move(words), std::move(identity)};
}

}  // namespace

Compiler find_compiler(Language language, std::string_view choice, const Environment& environment) {
  const Conventions& usual = conventions[static_cast<size_t>(language)];
  const std::string named = choice.empty() ? environment.get(usual.variable) : std::string(choice);
  for (const std::string& command :
       named.empty() ? split(usual.usual_names, ' ') : std::vector{named}) {
    if (auto compiler = resolve(command, environment)) return std::move(*compiler);
  }

  const std::string missing = concat("no ", usual.language, " compiler: ");
  if (!choice.empty()) throw CompileError(missing, "cannot find '", choice, "'");
  if (!named.empty()) {
    throw CompileError(missing, "cannot find '", named, "', which ", usual.variable, " names");
  }
  throw CompileError(missing, "set ", usual.variable,
                     ", or put one of these on the PATH: ", usual.usual_names);
}

std::string_view source_name(Language language) {
  return conventions[static_cast<size_t>(language)].source_name;
}

}  // namespace plait::compile
