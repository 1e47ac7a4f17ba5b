#include <sys/resource.h>

#include <atomic>
#include <csignal>
#include <future>
#include <memory>

#include "base/pooled.h"
#include "compile/compile_testing.h"

namespace {
bool is_exiting_child = false;
}

/// A forked child abandons what its parent's threads held, which the leak checker would report.
extern "C" int __lsan_is_turned_off() { return is_exiting_child ? 1 : 0; }

namespace plait::compile {
namespace {

/// Each test that queues anything runs in a child, which starts with no thread and an empty queue.
using Background = CompileTest;

Request request_for(const std::string& answer) {
  return {.source = returning(answer), .flags = {"-pipe", "-nostdlib"}, .symbol = "answer"};
}

std::future<void*> later(Request request) {
  const auto promise = std::make_shared<std::promise<void*>>();
  build_later(std::move(request), [promise](void* address) { promise->set_value(address); });
  return promise->get_future();
}

bool is_ready(const std::future<void*>& future) {
  return future.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

[[noreturn]] void exit_normally() {
  is_exiting_child = true;
  std::exit(testing::Test::HasFailure() ? 1 : 0);
}

TEST_F(Background, BuildNowGivesAFunctionThatOutlivesTheCache) {
  void* const answer = build_now(request_for("42"));
  EXPECT_EQ(build_now(request_for("42")), answer);
  fs::remove_all(cache);
  EXPECT_EQ(call(answer), 42);
  EXPECT_THROW(build_now(request_for("unheard_of")), CompileError);
  EXPECT_THROW(build_now({.source = returning("1"), .flags = {}, .symbol = "absent"}),
               RuntimeError);
}

TEST_F(Background, ThreadsMayBuildAtOnce) {
  EXPECT_TRUE(succeeds_in_child([] {
    std::vector<std::thread> threads;
    for (const int answer : {1, 2, 1, 2}) {
      threads.emplace_back([answer] {
        auto queued = later(request_for(concat(-answer)));
        EXPECT_EQ(call(build_now(request_for(concat(answer)))), answer);
        EXPECT_EQ(call(queued.get()), -answer);
      });
    }
    for (std::thread& thread : threads) thread.join();
    EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1) << "a zombie is left";
  }));
}

TEST_F(Background, AFailureIsASilentNullAndLaterRequestsGoOn) {
  EXPECT_TRUE(succeeds_in_child([] {
    testing::internal::CaptureStderr();
    EXPECT_EQ(later(request_for("unheard_of")).get(), nullptr);
    EXPECT_EQ(call(later(request_for("42")).get()), 42);
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  }));
}

TEST_F(Background, WithNoCompilerItFailsAtOnceAndForGood) {
  EXPECT_TRUE(succeeds_in_child([&] {
    for (const char* compiler : {"plait-absent", "cc"}) {
      set("CC", compiler);
      auto result = later(request_for("42"));
      ASSERT_TRUE(is_ready(result));
      EXPECT_EQ(result.get(), nullptr);
    }
    EXPECT_EQ(compilers_started(), 0);
  }));
}

TEST_F(Background, TheCompilerRunsAtLowPriorityAndHoldsUpNobody) {
  set("CC", stalling_compiler());
  EXPECT_TRUE(succeeds_in_child([&] {
    auto result = later(request_for("1"));
    const pid_t compiler = await_stall();
    set("CC", "");
    EXPECT_EQ(call(build_now(request_for("2"))), 2);
    constexpr int lowest_priority = 19;
    EXPECT_GE(getpriority(PRIO_PROCESS, compiler),
              std::min(getpriority(PRIO_PROCESS, 0) + 1, lowest_priority));
    EXPECT_FALSE(is_ready(result));
    release();
    EXPECT_EQ(call(result.get()), 1);
  }));
}

TEST_F(Background, ExitKillsTheCompilerAndLeavesNothing) {
  set("CC", stalling_compiler());
  EXPECT_TRUE(succeeds_in_child([&] {
    for (const char* answer : {"1", "2"}) build_later(request_for(answer), [](void*) { _exit(2); });
    await_stall();
    exit_normally();
  }));
  EXPECT_NE(kill(await_stall(), 0), 0);
  EXPECT_TRUE(fs::is_empty(cache));
}

TEST_F(Background, ExitIsSafeWhileLibrariesAreLoading) {
  build_now(request_for("1"));
  for (int loads = 0; loads < 20; ++loads) {
    EXPECT_TRUE(succeeds_in_child([&] {
      std::atomic<int> finished = 0;
      for (int i = 0; i < 200; ++i) build_later(request_for("1"), [&](void*) { ++finished; });
      while (finished < loads) std::this_thread::yield();
      exit_normally();
    }));
  }
}

TEST_F(Background, AForkedChildDropsItsParentsRequestsAndServesItsOwn) {
  set("CC", stalling_compiler());
  EXPECT_TRUE(succeeds_in_child([&] {
    auto running = later(request_for("1"));
    auto queued = later(request_for("2"));
    await_stall();
    EXPECT_TRUE(succeeds_in_child([&] {
      set("CC", "");
      EXPECT_EQ(call(later(request_for("3")).get()), 3);
      EXPECT_FALSE(is_ready(running) || is_ready(queued));
      exit_normally();
    }));

    release();
    EXPECT_EQ(call(running.get()), 1);
    EXPECT_EQ(call(queued.get()), 2);
    EXPECT_EQ(compilers_started(), 2) << "the child's exit disturbed its parent's compiler";
  }));
}

TEST_F(Background, ForkIsSafeWhileLibrariesAreLoading) {
  if (address_sanitizer) GTEST_SKIP() << "a child can inherit a lock that ASan's allocator holds";
  build_now(request_for("1"));
  EXPECT_TRUE(succeeds_in_child([] {
    for (int forks = 0; forks < 20; ++forks) {
      for (int i = 0; i < 20; ++i) later(request_for("1"));
      EXPECT_TRUE(succeeds_in_child([] { EXPECT_EQ(call(later(request_for("1")).get()), 1); }));
    }
  }));
}

}  // namespace
}  // namespace plait::compile
