#include "compile/build.h"

#include <atomic>
#include <cfenv>
#include <cstdio>
#include <map>
#include <optional>
#include <utility>

#include "base/function_ref.h"
#include "compile/cache.h"
#include "compile/cache_folder.h"
#include "compile/digest.h"
#include "compile/driver.h"
#include "compile/guard.h"

namespace plait::compile {
namespace {

using std::filesystem::filesystem_error;

/// Listing a full cache takes longer than a compilation, so a trim makes room for many: this
/// fraction of the limit.
constexpr int64_t headroom_divisor = 16;

class KeepFloatingPointMode {
 public:
  KeepFloatingPointMode() { std::fegetenv(&saved_); }
  KeepFloatingPointMode(const KeepFloatingPointMode&) = delete;
  KeepFloatingPointMode& operator=(const KeepFloatingPointMode&) = delete;
  ~KeepFloatingPointMode() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

void warn_once(const Path& folder, const std::string& reason) {
  static std::atomic<bool> warned = false;
  if (warned.exchange(true)) return;
  std::fprintf(stderr,
               "plait: compiled code is not being cached in '%s': %s. Set PLAIT_CACHE_DIR to a "
               "private folder.\n",
               folder.c_str(), reason.c_str());
}

/// Gives `work` the cache's folder. If that won't do, or `work` fails on a file, it warns.
void use_cache(const Environment& environment, FunctionRef<void(const Path&)> work) {
  const Path folder = cache_folder(environment);
  try {
    make_private_folders(folder);
    const std::string objection = objection_to(folder);
    if (objection.empty()) return work(folder);
    warn_once(folder, objection);
  } catch (const filesystem_error& error) {
    warn_once(folder, error.code().message());
  }
}

/// Trims at a process's first addition to a folder, and again whenever it has used up the headroom.
void keep_within(int64_t limit, const Path& folder, int64_t added) {
  static auto& room_left = *new std::map<Path, int64_t>;
  if ((room_left[folder] -= added) > 0) return;
  const int64_t headroom = limit / headroom_divisor;
  room_left[folder] = headroom;
  const Unguarded listing;
  Cache(folder).trim(limit - headroom);
}

/// Messages are an entry of their own.
std::string messages_key(const std::string& key) { return digest_of(key + " messages"); }

std::optional<Build> load_cached(const Cache& cache, const std::string& key, const Recipe& recipe) {
  std::optional<std::string> messages = "";
  if (recipe.keeps_messages) messages = read_file(cache.find(messages_key(key)).value_or(""));
  const auto path = cache.find(key);
  if (!path || !messages) return std::nullopt;
  try {
    return Build{load_library(*path), *std::move(messages)};
  } catch (const Error&) {
    return std::nullopt;  // It has just been evicted, or a library that it needs was replaced.
  }
}

Build load_made(const Compilation& made, const Compiler& compiler, const Recipe& recipe) {
  std::string command;
  for (const auto* words : {&compiler.command, &recipe.flags, &recipe.link_flags}) {
    for (const std::string& word : *words) command += concat(command.empty() ? "" : " ", word);
  }
  return {load_library(made.library), made.messages, std::move(command)};
}

/// Returns the bytes added.
int64_t store(const Cache& cache, const std::string& key, const Compilation& made,
              const Recipe& recipe) {
  if (!made.inputs) return 0;
  const int64_t bytes = cache.store(key, made.library, *made.inputs);
  if (!recipe.keeps_messages) return bytes;
  const Path messages = made.library.parent_path() / "messages";
  write_file(messages, made.messages);
  return bytes + cache.store(messages_key(key), messages, *made.inputs);
}

Build build_in_cache(const Path& folder, const Compiler& compiler, const Recipe& recipe,
                     Priority priority) {
  const int64_t limit = cache_limit(recipe.environment);
  const Cache cache(folder);
  const std::string key = key_of(recipe, compiler);
  if (auto cached = load_cached(cache, key, recipe)) return *std::move(cached);

  const Workspace workspace(folder);
  const Compilation made = run_compiler(compiler, recipe, workspace, priority);
  // Loading comes first, so that the cache holds only what loads and no eviction can get between.
  Build build = load_made(made, compiler, recipe);
  try {
    keep_within(limit, folder, store(cache, key, made, recipe));
  } catch (const filesystem_error& error) {
    warn_once(folder, error.code().message());
  }
  return build;
}

Build build_uncached(const Compiler& compiler, const Recipe& recipe, Priority priority) {
  Path folder = recipe.environment.get("TMPDIR");
  if (!folder.is_absolute() || !status_of(folder)) folder = "/tmp";
  try {
    remove_workspaces(folder, abandoned_age);
    const Workspace workspace(folder);
    const Compilation made = run_compiler(compiler, recipe, workspace, priority);
    return load_made(made, compiler, recipe);
  } catch (const filesystem_error& error) {
    throw CompileError("cannot compile in the cache, nor in ", folder.native(), ": ",
                       error.code().message());
  }
}

}  // namespace

Build build_library(const Recipe& recipe, Priority priority) {
  const Guarded guarded;
  const Compiler compiler = find_compiler(recipe.language, recipe.compiler, recipe.environment);
  std::optional<Build> build;
  use_cache(recipe.environment, [&](const Path& folder) {
    build = build_in_cache(folder, compiler, recipe, priority);
  });
  return build ? *std::move(build) : build_uncached(compiler, recipe, priority);
}

std::optional<std::string> find_binary(const std::string& key, const Environment& environment) {
  const Guarded guarded;
  std::optional<std::string> binary;
  use_cache(environment, [&](const Path& folder) {
    if (const auto path = Cache(folder).find(key)) binary = read_file(*path);
  });
  return binary;
}

void store_binary(const std::string& key, const std::string& binary,
                  const Environment& environment) {
  const Guarded guarded;
  use_cache(environment, [&](const Path& folder) {
    const int64_t limit = cache_limit(environment);
    const Workspace workspace(folder);
    const Path draft = workspace.path() / "binary";
    write_file(draft, binary);
    keep_within(limit, folder, Cache(folder).store(key, draft, {}));
  });
}

SharedLibrary load_library(const std::string& path) {
  const Guarded guarded;
  const KeepFloatingPointMode mode;
  return SharedLibrary::open({path});
}

}  // namespace plait::compile
