#include "compile/cache.h"

#include <csignal>

#include "compile/compile_testing.h"
#include "compile/digest.h"

namespace plait::compile {
namespace {

using Caching = CompileTest;

void age_by(const Path& path, std::chrono::hours age) {
  fs::last_write_time(path, fs::last_write_time(path) - age);
}

TEST_F(Caching, AnUnchangedSecondProcessStartsNoCompiler) {
  const Recipe recipe{.source = returning("42")};
  for (const int64_t compilers : {1, 0}) {
    EXPECT_TRUE(succeeds_in_child([&] {
      EXPECT_EQ(answer_of(recipe), 42);
      EXPECT_EQ(compilers_started(), compilers);
    }));
  }
}

TEST_F(Caching, EightColdProcessesAtOnceLeaveOneEntry) {
  const Recipe recipe{.source = returning("42")};
  std::vector<pid_t> children(8);
  for (pid_t& child : children) child = start_child([&] { EXPECT_EQ(answer_of(recipe), 42); });
  for (const pid_t child : children) EXPECT_TRUE(succeeds(child));
  EXPECT_EQ(list_folder(cache).size(), 2);
  EXPECT_EQ(compilers_for(recipe), 0);
}

TEST_F(Caching, AKilledProcessBlocksNobodyAndItsLitterGoesInTime) {
  const Recipe recipe{.source = returning("42"), .compiler = stalling_compiler()};
  const pid_t child = start_child([&] { build_library(recipe); });
  const pid_t compiler = await_stall();
  kill(child, SIGKILL);
  kill(-compiler, SIGKILL);
  EXPECT_FALSE(succeeds(child));

  release();
  EXPECT_TRUE(succeeds_in_child([&] { EXPECT_EQ(answer_of(recipe), 42); }));
  ASSERT_EQ(in_cache("workspace").size(), 1) << "it might still be in use";
  age_by(in_cache("workspace")[0], std::chrono::hours(2));
  build_library({.source = returning("43")});
  EXPECT_TRUE(in_cache("workspace").empty());
}

TEST_F(Caching, AnotherSourceFlagOrSearchPathIsAnotherEntry) {
  const std::string source = returning("1");
  EXPECT_EQ(compilers_for({.source = source}), 1);
  EXPECT_EQ(compilers_for({.source = source + " "}), 1);
  EXPECT_EQ(compilers_for({.source = source, .flags = {"-O1"}}), 1);
  EXPECT_EQ(compilers_for({.source = source, .link_flags = {"-O1"}}), 1);
  EXPECT_EQ(compilers_for({.source = source}), 0);
  set("CPATH", root);
  EXPECT_EQ(compilers_for({.source = source}), 1);
}

TEST_F(Caching, AnotherVersionOrProcessorIsAnotherKey) {
  const Recipe recipe{.source = returning("1")};
  const Compiler compiler{{"cc"}, "identity"};
  const Platform& here = Platform::current();
  const std::string key = key_of(recipe, compiler);
  EXPECT_EQ(key_of(recipe, compiler, {here.version, here.processor}), key);
  EXPECT_NE(key_of(recipe, compiler, {here.version + ".1", here.processor}), key);
  EXPECT_NE(key_of(recipe, compiler, {here.version, digest_of("another")}), key);
}

TEST_F(Caching, AReplacedCompilerIsNoticedEvenBehindAWrapper) {
  for (const char* wrapper : {"", "env "}) {
    for (const int version : {1, 22}) {
      set("CC", wrapper + mock_compiler(concat("compile -DVERSION=", version, " \"$@\"")).native());
      EXPECT_EQ(answer_of({.source = returning("VERSION")}), version);
    }
  }
}

TEST_F(Caching, AChangedHeaderIsNoticedWhileTheOldLibraryIsLoaded) {
  const Path inner = root / "in ner#$.h";
  write(root / "outer.h", "#include \"in ner#$.h\"\n");
  write(inner, "#define VALUE 1\n");
  const Recipe recipe{.source = "#include <outer.h>\n" + returning("VALUE"),
                      .flags = {"-isystem", root}};
  const Build old = build_library(recipe);
  EXPECT_EQ(compilers_for(recipe), 0);

  const auto time = fs::last_write_time(inner);
  write(inner, "#define VALUE 2\n");
  fs::last_write_time(inner, time);
  EXPECT_EQ(answer_of(recipe), 2);
  EXPECT_EQ(answer_of(recipe), 2);
  EXPECT_EQ(call(old.library.address_of("answer")), 1);
  fs::remove(inner);
  EXPECT_THROW(build_library(recipe), CompileError);
}

TEST_F(Caching, AHeaderEditedDuringCompilationIsNotVouchedFor) {
  write(root / "value.h", "#define VALUE 1\n");
  const Path compiler =
      mock_compiler(R"(compile "$@"; sleep 0.02; echo '#define VALUE 2' > "$root/value.h")");
  const Recipe recipe{.source = "#include <value.h>\n" + returning("VALUE"),
                      .compiler = compiler,
                      .flags = {"-I", root}};
  EXPECT_EQ(answer_of(recipe), 1);
  EXPECT_EQ(answer_of(recipe), 2);
}

TEST_F(Caching, AChangedFileThatAFlagNamesIsNoticed) {
  const Recipe recipe{.source = returning("VALUE"), .flags = {"@" + (root / "flags").native()}};
  for (const int value : {1, 2}) {
    write(root / "flags", concat("-DVALUE=", value));
    EXPECT_EQ(answer_of(recipe), value);
    EXPECT_EQ(compilers_for(recipe), 0);
  }
}

TEST_F(Caching, ADamagedEntryIsRebuilt) {
  const std::vector<std::function<void(const Path&)>> damages{
      [](const Path& path) { fs::resize_file(path, 0); },
      [](const Path& path) { fs::resize_file(path, fs::file_size(path) / 2); },
      [](const Path& path) { std::fstream(path).seekp(fs::file_size(path) / 2).put('\xff'); },
      [](const Path& path) { fs::remove(path); },
      [](const Path& path) { fs::permissions(path, fs::perms::all); },
  };
  const Recipe recipe{.source = returning("42")};
  build_library(recipe);
  for (const char* suffix : {".so", ".record"}) {
    for (const auto& damage : damages) {
      damage(in_cache(suffix).at(0));
      EXPECT_EQ(compilers_for(recipe), 1) << suffix;
      EXPECT_EQ(compilers_for(recipe), 0) << suffix;
      EXPECT_EQ(answer_of(recipe), 42);
    }
  }
}

TEST_F(Caching, TheLeastRecentlyUsedEntryIsEvicted) {
  ASSERT_TRUE(succeeds_in_child([] { build_library({.source = returning("1")}); }));
  const int64_t limit = Cache(cache).use().bytes * 7 / 2;
  const auto use = [&](const char* answer) {
    for (const Path& path : list_folder(cache)) age_by(path, std::chrono::hours(1));
    return compilers_for({.source = returning(answer)});
  };
  set("PLAIT_CACHE_SIZE", concat(limit));
  for (const char* answer : {"1", "2", "3", "1", "4"}) use(answer);
  EXPECT_LE(Cache(cache).use().bytes, limit);
  for (const char* answer : {"1", "3", "4"}) EXPECT_EQ(use(answer), 0) << answer;
  EXPECT_EQ(use("2"), 1);
}

TEST_F(Caching, ALimitOfZeroKeepsNothingAndStillWorks) {
  set("PLAIT_CACHE_SIZE", "0");
  EXPECT_EQ(answer_of({.source = returning("42")}), 42);
  EXPECT_TRUE(fs::is_empty(cache));
}

TEST_F(Caching, OnlyItsOwnFilesAreEverDeleted) {
  build_library({.source = returning("42")});
  const std::string digest = digest_of("");
  write(root / "precious", "");
  for (const std::string& name :
       {digest + ".so", "plait-" + digest + ".txt", std::string("plait-notes.so")}) {
    write(cache / name, "mine");
  }
  fs::create_directory(cache / "plait-workspace-of-mine");
  fs::create_directory_symlink(root, cache / "plait-workspace-linked");
  fs::create_symlink(root / "precious", cache / ("plait-" + digest + ".so"));

  Cache(cache).trim(0);
  Cache(cache).clear();
  EXPECT_EQ(Cache(cache).use().bytes, 0);
  EXPECT_EQ(list_folder(cache).size(), 6);
  EXPECT_TRUE(fs::exists(root / "precious"));
}

TEST_F(Caching, ClearingDuringACompilationDoesNotFailIt) {
  const Recipe recipe{.source = returning("42"), .compiler = stalling_compiler()};
  const pid_t child = start_child([&] {
    testing::internal::CaptureStderr();
    EXPECT_EQ(answer_of(recipe), 42);
    testing::internal::GetCapturedStderr();
  });
  await_stall();
  Cache(cache).clear();
  EXPECT_TRUE(fs::is_empty(cache));
  release();
  EXPECT_TRUE(succeeds(child));
}

}  // namespace
}  // namespace plait::compile
