#include "compile/driver.h"

#include <link.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "compile/dependencies.h"

namespace plait::compile {
namespace {

using Words = std::vector<std::string>;

struct Files {
  Path folder;
  Path source;
  Path prelude = folder / "prelude.h";
  Path library = folder / "library.so";
  Path dependencies = folder / "library.d";
};

void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

Words command_line(const Compiler& compiler, const Recipe& recipe, const Files& files) {
  Words words = compiler.command;
  // Binding at once makes an undefined function an error at load, and not a crash at the call.
  append(words, {"-shared", "-fPIC", "-Wl,-z,now", "-MD", "-MF", files.dependencies});
  if (recipe.language == Language::fortran) append(words, {"-J", files.folder});
  if (!recipe.prelude.empty()) append(words, {"-include", files.prelude});
  append(words, recipe.flags);
  append(words, {files.source, "-o", files.library});
  append(words, recipe.link_flags);
  return words;
}

/// The compiler's own temporary files go where they will be removed even if it is killed, and its
/// messages are in the language that `check_room` reads.
Environment environment_for(const Recipe& recipe, const Files& files) {
  Environment environment = recipe.environment;
  environment.set("TMPDIR", files.folder.native());
  environment.set("LC_ALL", "C");
  return environment;
}

void check_room(const std::string& messages, const Path& folder) {
  for (const auto& [text, error] :
       {std::pair{"No space left on device", ENOSPC}, {"Disk quota exceeded", EDQUOT}}) {
    if (messages.find(text) != std::string::npos) throw_file_error(folder, error);
  }
}

/// Loading a library that was cut short would crash, and the exit status can't always be had. A
/// linker puts the table of sections last.
bool is_whole_library(const Path& path) {
  const std::string contents = read_file(path).value_or("");
  ElfW(Ehdr) header{};
  if (contents.size() < sizeof header || !contents.starts_with(ELFMAG)) return false;
  contents.copy(reinterpret_cast<char*>(&header), sizeof header);
  return header.e_shoff + size_t{header.e_shnum} * header.e_shentsize <= contents.size();
}

std::string without(std::string text, const std::string& unwanted) {
  for (size_t at = 0; (at = text.find(unwanted, at)) != std::string::npos;)
    text.erase(at, unwanted.size());
  return text;
}

/// Such as an object file or an archive, or a file of further flags after an @.
Words files_named_by(const Words& flags) {
  Words names;
  for (const std::string& flag : flags) {
    std::string name = flag.substr(flag.starts_with('@') ? 1 : 0);
    const auto status = status_of(name);
    if (status && S_ISREG(status->st_mode)) names.push_back(std::move(name));
  }
  return names;
}

std::optional<Words> inputs_of(const Recipe& recipe, const Files& files, FileTime start) {
  Words inputs = parse_dependencies(read_file(files.dependencies).value_or(""));
  if (std::erase(inputs, files.source.native()) == 0) return std::nullopt;
  // The prelude is in the key, and Fortran reads back the modules that the source itself defines.
  std::erase_if(inputs, [&](const Path& input) { return input.parent_path() == files.folder; });
  append(inputs, files_named_by(recipe.flags));
  append(inputs, files_named_by(recipe.link_flags));

  const auto is_unchanged = [&](const std::string& input) {
    const auto status = status_of(input);
    return status && to_time(status->st_ctim) <= start;
  };
  if (!std::all_of(inputs.begin(), inputs.end(), is_unchanged)) return std::nullopt;
  return inputs;
}

}  // namespace

Compilation run_compiler(const Compiler& compiler, const Recipe& recipe, const Workspace& workspace,
                         Priority priority) {
  const Files files{workspace.path(), workspace.path() / source_name(recipe.language)};
  if (!recipe.prelude.empty()) write_file(files.prelude, recipe.prelude);
  write_file(files.source, recipe.source);
  auto [messages, failure] =
      run_process(command_line(compiler, recipe, files), environment_for(recipe, files), priority);
  messages = without(std::move(messages), files.folder / "");

  const auto source = status_of(files.source);
  if (!source) throw_file_error(files.folder, ENOENT);  // The cache was cleared meanwhile.
  if (failure.empty() && !is_whole_library(files.library)) failure = "made no library";
  if (!failure.empty()) {
    check_room(messages, files.folder);
    throw CompileError(compiler.command.front(), " ", failure, messages.empty() ? "" : ":\n",
                       messages);
  }
  return {files.library, std::move(messages), inputs_of(recipe, files, to_time(source->st_ctim))};
}

}  // namespace plait::compile
