#include <fcntl.h>

#include <cfenv>
#include <csignal>
#include <limits>

#include "base/host.h"
#include "compile/compile_testing.h"
#include "compile/dependencies.h"

namespace plait::compile {
namespace {

using Driver = CompileTest;
using Words = std::vector<std::string>;

std::string error_of(const Recipe& recipe) {
  return message_of<CompileError>([&] { build_library(recipe); });
}

TEST_F(Driver, BuildsWithGccAndClang) {
  for (const char* name : {"cc", "gcc", "clang"}) {
    if (!has_compiler(Language::c, name)) continue;
    const Recipe recipe{.source = "#include <limits.h>\n" + returning("CHAR_BIT"),
                        .compiler = name};
    EXPECT_EQ(answer_of(recipe), 8) << name;
    EXPECT_EQ(compilers_for(recipe), 0) << name;
  }
}

TEST_F(Driver, BuildsCpp) {
  if (!has_compiler(Language::cpp)) GTEST_SKIP();
  const Recipe recipe{.source = "extern \"C\" " + returning("[] { return 5; }()"),
                      .language = Language::cpp};
  EXPECT_EQ(answer_of(recipe), 5);
  EXPECT_EQ(compilers_for(recipe), 0);
}

TEST_F(Driver, BuildsFortranAndLeavesNoModuleFile) {
  if (!has_compiler(Language::fortran)) GTEST_SKIP();
  const Recipe recipe{.source = R"(
    module constants
      integer, parameter :: six = 6
    end module
    integer function answer() bind(C)
      use constants
      answer = six
    end function)",
                      .language = Language::fortran};
  EXPECT_EQ(answer_of(recipe), 6);
  EXPECT_EQ(compilers_for(recipe), 0);
  EXPECT_FALSE(fs::exists("constants.mod"));
}

TEST_F(Driver, CcMayHoldArgumentsAndQuotes) {
  set("CC", " env  cc '-DVALUE=3 + 4'");
  EXPECT_EQ(answer_of({.source = returning("VALUE")}), 7);
  set("CC", mock_compiler("compile -DVALUE=8 \"$@\"", "my compiler"));
  EXPECT_EQ(answer_of({.source = returning("VALUE")}), 8);
}

TEST_F(Driver, TriesTheUsualNamesInOrder) {
  set("PATH", root);
  for (const char* name : {"clang", "gcc", "cc"}) {
    const Path path = mock_compiler("", name);
    EXPECT_EQ(find_compiler(Language::c, {}, Environment::current()).command, Words{path});
  }
}

TEST_F(Driver, NoShellReadsTheArguments) {
  const std::string text = "$HOME; `false` * > x";
  EXPECT_EQ(answer_of({.source = returning("sizeof TEXT"), .flags = {"-DTEXT=\"" + text + "\""}}),
            text.size() + 1);
  EXPECT_THROW(build_library({.flags = {std::string("-O\0x", 4)}}), ValueError);
}

TEST_F(Driver, NoCompilerIsOneClearError) {
  set("CC", "plait-absent -O2");
  EXPECT_EQ(error_of({}), "no C compiler: cannot find 'plait-absent -O2', which CC names");
  set("CC", "");
  set("PATH", root);
  EXPECT_EQ(error_of({}), "no C compiler: set CC, or put one of these on the PATH: cc gcc clang");
  EXPECT_FALSE(fs::exists(cache));
}

TEST_F(Driver, AnErrorHasTheSourcesOwnLineNumbersAndLeavesNothing) {
  const std::string message = error_of({.source = "\n\n" + returning("unheard_of")});
  EXPECT_TRUE(contains(message, "\nsource.c:3:") && contains(message, "unheard_of")) << message;
  EXPECT_TRUE(fs::is_empty(cache));
}

TEST_F(Driver, WarningsComeWithTheLibrary) {
  EXPECT_TRUE(contains(build_library({.source = "#warning take care\n"}).messages, "take care"));
}

TEST_F(Driver, AnUndefinedFunctionIsAnErrorAtLoad) {
  const Recipe recipe{.source = "int nowhere(void);\n" + returning("nowhere()")};
  EXPECT_TRUE(contains(message_of<RuntimeError>([&] { build_library(recipe); }), "nowhere"));
  EXPECT_TRUE(fs::is_empty(cache));
}

TEST_F(Driver, SaysHowACompilerFailed) {
  EXPECT_TRUE(contains(error_of({.compiler = mock_compiler("echo out; echo err >&2; exit 3")}),
                       "exited with status 3:\nout\nerr\n"));
  EXPECT_TRUE(contains(error_of({.compiler = mock_compiler("kill -9 $$")}), "killed by signal 9"));
  EXPECT_TRUE(contains(error_of({.compiler = mock_compiler("")}), "made no library"));
}

TEST_F(Driver, AFloodOfMessagesIsCutShort) {
  const Path compiler = mock_compiler("yes | head -c 5000000; compile \"$@\"");
  const std::string messages =
      build_library({.source = returning("1"), .compiler = compiler}).messages;
  EXPECT_TRUE(messages.starts_with("y\ny\n"));
  EXPECT_LT(messages.size(), 2'000'000);
}

TEST_F(Driver, DoesNotWaitForADaemonThatTheCompilerStarts) {
  const Path compiler =
      mock_compiler(R"(while [ -d "$root" ]; do sleep 0.05; done & compile "$@")");
  EXPECT_TRUE(succeeds_in_child(
      [&] { EXPECT_EQ(answer_of({.source = returning("1"), .compiler = compiler}), 1); }));
}

TEST_F(Driver, TheCompilerInheritsNoInputDescriptorOrSignalSetting) {
  EXPECT_TRUE(succeeds_in_child([&] {
    write(root / "input", "typed\n");
    dup2(open((root / "input").c_str(), O_RDONLY), STDIN_FILENO);
    dup2(STDIN_FILENO, 77);
    std::signal(SIGUSR1, SIG_IGN);
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR2);
    sigprocmask(SIG_BLOCK, &blocked, nullptr);

    const Path reader = mock_compiler("cat; [ -e /dev/fd/77 ] && echo stray; exit 1");
    EXPECT_EQ(error_of({.compiler = reader}), reader.native() + " exited with status 1");
    for (const int signal : {SIGUSR1, SIGUSR2}) {
      const Path compiler = mock_compiler(concat("kill -", signal, " $$"));
      EXPECT_TRUE(contains(error_of({.compiler = compiler}), concat("signal ", signal)));
    }
  }));
}

TEST_F(Driver, WorksInAHostThatClosedItsStandardStreams) {
  EXPECT_TRUE(succeeds_in_child([&] {
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) close(stream);
    EXPECT_TRUE(contains(error_of({.source = returning("unheard_of")}), "unheard_of"));
    EXPECT_EQ(answer_of({.source = returning("2")}), 2);
  }));
}

TEST_F(Driver, WorksInAHostThatIgnoresSigchld) {
  EXPECT_TRUE(succeeds_in_child([&] {
    std::signal(SIGCHLD, SIG_IGN);
    EXPECT_EQ(answer_of({.source = returning("2")}), 2);
    EXPECT_EQ(compilers_for({.source = returning("2")}), 0);
    EXPECT_TRUE(contains(error_of({.source = returning("unheard_of")}), "unheard_of"));
    const Path cut_short = mock_compiler(R"(compile "$@"; truncate -s 2000 "$output"; exit 1)");
    EXPECT_TRUE(
        contains(error_of({.source = returning("2"), .compiler = cut_short}), "no library"));
  }));
}

TEST_F(Driver, AnInterruptKillsTheCompilerAndLeavesNothing) {
  EXPECT_TRUE(succeeds_in_child([&] {
    host().check_interrupt = [] { throw ValueError("interrupted"); };
    const Recipe recipe{.compiler = stalling_compiler()};
    EXPECT_THROW(run_unlocked([&] { build_library(recipe); }), ValueError);
    EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1);
    EXPECT_TRUE(fs::is_empty(cache));
  }));
}

TEST_F(Driver, LoadingKeepsTheFloatingPointMode) {
  const std::string source = R"(
    #include <fenv.h>
    __attribute__((constructor)) static void meddle(void) { fesetround(FE_UPWARD); })";
  const Recipe recipe{.source = source, .flags = {"-ffast-math"}, .link_flags = {"-lm"}};
  for (const int64_t compilers : {1, 0}) {
    EXPECT_EQ(compilers_for(recipe), compilers);
    const volatile double smallest_normal = std::numeric_limits<double>::min();
    EXPECT_GT(smallest_normal / 2, 0);
    EXPECT_EQ(std::fegetround(), FE_TONEAREST);
  }
}

TEST(Dependencies, AreTheUnescapedNamesOfTheFirstRule) {
  EXPECT_EQ(parse_dependencies("a.so b.mod: \\\n a.c my\\ file.h \\\n  \\#$$.h\nother.h: x\n"),
            (Words{"a.c", "my file.h", "#$.h"}));
  EXPECT_EQ(parse_dependencies("nonsense"), Words{});
}

}  // namespace
}  // namespace plait::compile
