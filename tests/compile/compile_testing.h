/// A fixture that gives each test a folder, cache, environment and mock compilers of its own.
#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <map>
#include <thread>

#include "compile/background.h"
#include "compile/build.h"
#include "compile/files.h"

namespace plait::compile {

namespace fs = std::filesystem;

inline std::string returning(const std::string& expression) {
  return concat("int answer(void) { return ", expression, "; }\n");
}

inline int call(void* answer) { return reinterpret_cast<int (*)()>(answer)(); }

inline int answer_of(const Recipe& recipe) {
  return call(build_library(recipe).library.address_of("answer"));
}

inline void write(const Path& path, const std::string& contents) {
  std::ofstream(path) << contents;
}

inline bool contains(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

/// The message of the error that `work` must raise.
template <class Expected>
std::string message_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const Expected& error) {
    return error.what();
  }
  ADD_FAILURE() << "nothing was raised";
  return {};
}

/// The deadline only turns a hang into a failure.
inline bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

/// Runs `work` in a forked child, whose status says whether its expectations held.
inline pid_t start_child(const std::function<void()>& work) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child != 0) return child;
  EXPECT_NO_THROW(work());
  std::fflush(nullptr);
  _exit(testing::Test::HasFailure() ? 1 : 0);
}

inline bool succeeds(pid_t child) {
  int status = -1;
  if (!eventually([&] { return waitpid(child, &status, WNOHANG) != 0; })) kill(child, SIGKILL);
  return status == 0;
}

inline bool succeeds_in_child(const std::function<void()>& work) {
  return succeeds(start_child(work));
}

class CompileTest : public testing::Test {
 protected:
  void SetUp() override {
    for (const char* name : {"CC", "CXX", "FC", "PLAIT_CACHE_SIZE"}) set(name, "");
    set("PLAIT_CACHE_DIR", cache);
    fs::create_directory(temporary);
    set("TMPDIR", temporary);
    if (!has_compiler(Language::c)) GTEST_SKIP() << "needs a C compiler";
  }

  void TearDown() override {
    for (const auto& [name, value] : replaced_) {
      value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
    }
    fs::remove_all(root);
  }

  /// Sets an environment variable until the end of the test.
  void set(const std::string& name, const std::string& value) {
    const char* old = std::getenv(name.c_str());
    replaced_.emplace(name, old != nullptr ? std::optional<std::string>(old) : std::nullopt);
    setenv(name.c_str(), value.c_str(), 1);
  }

  static bool has_compiler(Language language, std::string_view choice = {}) {
    try {
      return !find_compiler(language, choice, Environment::current()).command.empty();
    } catch (const CompileError&) {
      return false;
    }
  }

  /// A shell script in which `compile` does the real work, `$output` is the library to be made and
  /// `$root` is the test's folder.
  Path mock_compiler(const std::string& body, const std::string& name = "mock") const {
    Path path = root / name;
    write(path, concat("#!/bin/sh\nroot='", root.native(), "'\nPATH='", path_, "'\n",
                       "for word; do [ \"$last\" = -o ] && output=$word; last=$word; done\n",
                       "compile() { cc \"$@\"; }\n", body, "\n"));
    fs::permissions(path, fs::perms::owner_all);
    return path;
  }

  /// It writes part of a library and its process number, and goes on once it is released.
  Path stalling_compiler() const {
    return mock_compiler(R"sh(
      echo part > "$output"
      echo $$ > "$root/number" && mv "$root/number" "$root/stalled"
      while [ -d "$root" ] && [ ! -e "$root/released" ]; do sleep 0.01; done
      compile "$@")sh");
  }

  bool is_stalled() const { return fs::exists(root / "stalled"); }
  void release() const { write(root / "released", ""); }

  pid_t await_stall() const {
    if (!eventually([&] { return is_stalled(); })) throw RuntimeError("no compiler started");
    return std::stoi(*read_file(root / "stalled"));
  }

  static int64_t compilers_for(const Recipe& recipe) {
    const int64_t before = compilers_started();
    build_library(recipe);
    return compilers_started() - before;
  }

  std::vector<Path> in_cache(std::string_view part_of_name) const {
    std::vector<Path> paths = list_folder(cache);
    std::erase_if(paths, [&](const Path& path) {
      return !contains(path.filename(), std::string(part_of_name));
    });
    return paths;
  }

  const Path root = make_root();
  const Path cache = root / "the cache";
  const Path temporary = root / "tmp";

 private:
  static Path make_root() {
    std::string name = fs::canonical(fs::temp_directory_path()) / "plait-test-XXXXXX";
    return mkdtemp(name.data());
  }

  const std::string path_ = Environment::current().get("PATH");
  std::map<std::string, std::optional<std::string>> replaced_;
};

}  // namespace plait::compile
