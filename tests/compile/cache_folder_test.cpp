#include "compile/cache_folder.h"

#include <algorithm>

#include "compile/compile_testing.h"

namespace plait::compile {
namespace {

class CacheFolder : public CompileTest {
 protected:
  /// Builds twice in a process that has not yet warned.
  void expect_one_warning(const std::string& reason) {
    EXPECT_TRUE(succeeds_in_child([&] {
      testing::internal::CaptureStderr();
      for (int turn = 0; turn < 2; ++turn) EXPECT_EQ(answer_of({.source = returning("42")}), 42);
      const std::string warnings = testing::internal::GetCapturedStderr();
      EXPECT_GE(compilers_started(), 2);
      EXPECT_EQ(std::count(warnings.begin(), warnings.end(), '\n'), 1) << warnings;
      EXPECT_TRUE(contains(warnings, reason)) << warnings;
      EXPECT_TRUE(fs::is_empty(temporary));
    }));
  }

  static void fill() { build_library({.source = returning("42")}); }
};

TEST_F(CacheFolder, IsOursOrElseXdgsOrElseInTheHome) {
  Environment environment;
  EXPECT_EQ(cache_folder(environment), "");
  environment.set("HOME", root.native());
  environment.set("XDG_CACHE_HOME", "relative");
  EXPECT_EQ(cache_folder(environment), root / ".cache/plait");
  environment.set("XDG_CACHE_HOME", root.native());
  EXPECT_EQ(cache_folder(environment), root / "plait");
  environment.set("PLAIT_CACHE_DIR", "relative");
  EXPECT_EQ(cache_folder(environment), fs::current_path() / "relative");
}

TEST_F(CacheFolder, IsPrivateWhateverTheUmask) {
  set("PLAIT_CACHE_DIR", cache / "below/");
  EXPECT_TRUE(succeeds_in_child([&] {
    umask(0);
    fill();
    EXPECT_EQ(compilers_for({.source = returning("42")}), 0);
  }));
  EXPECT_EQ(fs::status(cache).permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::status(cache / "below").permissions(), fs::perms::owner_all);
}

TEST_F(CacheFolder, IsNotLoadedFromIfOthersCanWriteIt) {
  fill();
  for (const fs::perms others : {fs::perms::group_write, fs::perms::others_write}) {
    fs::permissions(cache, fs::perms::owner_all | others);
    expect_one_warning("other users can write to it");
  }
}

TEST_F(CacheFolder, IsNotLoadedFromIfOthersCanReplaceIt) {
  set("PLAIT_CACHE_DIR", cache / "below");
  fill();
  fs::permissions(cache, fs::perms::all);
  expect_one_warning("other users can write to " + cache.native());
  fs::permissions(cache, fs::perms::all | fs::perms::sticky_bit);
  EXPECT_EQ(compilers_for({.source = returning("42")}), 0);
}

TEST_F(CacheFolder, IsNotLoadedFromIfAnotherUserOwnsIt) {
  fill();
  if (chown(cache.c_str(), geteuid() + 1, -1) != 0) GTEST_SKIP() << "needs to give a folder away";
  expect_one_warning("another user owns it");
}

TEST_F(CacheFolder, MayBeReadOnly) {
  fs::create_directory(cache);
  fs::permissions(cache, fs::perms::owner_read | fs::perms::owner_exec);
  expect_one_warning("read-only");
}

TEST_F(CacheFolder, MayBeFull) {
  set("CC", mock_compiler(R"(
    case $output in "$PLAIT_CACHE_DIR"/*) exec cp "$0" /dev/full;; esac
    compile "$@")"));
  expect_one_warning("No space left on device");
  EXPECT_TRUE(fs::is_empty(cache));
}

TEST_F(CacheFolder, MayBeImpossibleToMake) {
  write(cache, "");
  expect_one_warning("not a folder");
  set("PLAIT_CACHE_DIR", cache / "below");
  expect_one_warning("Not a directory");
  for (const char* name : {"PLAIT_CACHE_DIR", "XDG_CACHE_HOME", "HOME"}) set(name, "");
  expect_one_warning("HOME");
}

int64_t limit_for(std::string_view text) {
  Environment environment;
  environment.set("PLAIT_CACHE_SIZE", text);
  return cache_limit(environment);
}

TEST(CacheLimit, IsInBytesOrABinaryUnit) {
  EXPECT_EQ(limit_for(""), 256 << 20);
  EXPECT_EQ(limit_for("1000"), 1000);
  EXPECT_EQ(limit_for("3K"), 3072);
  EXPECT_EQ(limit_for("5MB"), 5 << 20);
  EXPECT_EQ(limit_for("4GiB"), int64_t{4} << 30);
  for (const char* text :
       {"plenty", "-1", "M", "1.5G", "1X", "9999999999T", "99999999999999999999"}) {
    EXPECT_TRUE(contains(message_of<ValueError>([&] { limit_for(text); }), text));
  }
}

}  // namespace
}  // namespace plait::compile
