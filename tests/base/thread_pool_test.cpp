#include "base/thread_pool.h"

#include <gtest/gtest.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <thread>
#include <vector>

#include "base/error.h"
#include "base/thread_placement.h"

namespace plait {
namespace {

class ThreadPool : public testing::Test {
 protected:
  static constexpr int threads = 4;

  ThreadPool() { set_num_threads(threads); }
  ~ThreadPool() override { set_num_threads(previous_); }

 private:
  int previous_ = num_threads();
};

bool runs_each_task_once(int64_t count, int max_workers) {
  std::vector<int> runs(count);
  parallel_for(count, max_workers, [&](int64_t index, int) { ++runs[index]; });
  return std::count(runs.begin(), runs.end(), 1) == count;
}

/// Returns only if `workers` threads run `visit` at the same time.
void meet(int workers, FunctionRef<void(int64_t index, int worker)> visit) {
  std::atomic<int> arrived = 0;
  parallel_for(workers, workers, [&](int64_t index, int worker) {
    ++arrived;
    while (arrived < workers) std::this_thread::yield();
    visit(index, worker);
  });
}

TEST_F(ThreadPool, RunsEachTaskOnce) {
  for (const int64_t count : {0, 1, 2, 3, 5, 64, 65535, 65536, 200001}) {
    for (const int workers : {1, 2, 3, 100}) EXPECT_TRUE(runs_each_task_once(count, workers));
  }
}

TEST_F(ThreadPool, WorkerNumbersStayInRangeAndAreNeverShared) {
  std::array<std::atomic<bool>, threads> busy{};
  for (int loop = 0; loop < 5000; ++loop) {
    const int workers = 2 + loop % (threads - 1);
    parallel_for(7, workers, [&](int64_t, int worker) {
      ASSERT_LT(worker, workers);
      EXPECT_FALSE(busy[worker].exchange(true));
      busy[worker] = false;
    });
  }
}

TEST_F(ThreadPool, TheCallerIsWorkerZeroAndEachWorkerStartsOnItsOwnShare) {
  const std::thread::id caller = std::this_thread::get_id();
  meet(threads, [&](int64_t index, int worker) {
    EXPECT_EQ(index, worker);
    EXPECT_EQ(worker == 0, std::this_thread::get_id() == caller);
  });
}

TEST_F(ThreadPool, SleepingWorkersWakeUp) {
  std::atomic<int> visits = 0;
  for (int loop = 0; loop < 100; ++loop) {
    usleep(loop * 2);
    meet(threads, [&](int64_t, int) { ++visits; });
  }
  EXPECT_EQ(visits, 100 * threads);
}

TEST_F(ThreadPool, AWorkerThatIsLateForOneLoopStillWakesOthersForTheNext) {
  constexpr int many = 8;
  set_num_threads(many);
  for (int loop = 0; loop < 400; ++loop) {
    // These tend to be over before all their workers have come.
    for (int brief = 300; brief >= 0; --brief) {
      parallel_for(many, 2 + brief % (many - 1), [](int64_t, int) {});
    }
    meet(many, [](int64_t index, int worker) { EXPECT_EQ(index, worker); });
  }
}

TEST(Placement, AThreadThatIsMovedGetsAllItsCpusBack) {
  const auto cpu_count = [] {
    const cpu_set_t cpus = cpus_of(pthread_self()).value_or(cpu_set_t{});
    return CPU_COUNT(&cpus);
  };
  const int before = cpu_count();
  Placement placement;
  placement.note_this_thread();
  int meanwhile = 0;
  placement.send_away([&] {
    placement.bring_here();
    meanwhile = cpu_count();
  });
  EXPECT_EQ(meanwhile, std::max(before - 1, 1));
  EXPECT_EQ(cpu_count(), before);
  placement.bring_here();
  EXPECT_EQ(cpu_count(), before);
}

TEST_F(ThreadPool, OthersTakeTheShareOfAWorkerThatIsStuck) {
  constexpr int count = 100;
  std::atomic<int> finished = 0;
  parallel_for(count, 2, [&](int64_t index, int) {
    while (index == count / 2 && finished < count - 1) std::this_thread::yield();
    ++finished;
  });
  EXPECT_EQ(finished, count);
}

TEST_F(ThreadPool, AWorkersExceptionReachesTheCallerAndThePoolLivesOn) {
  const auto fail = [](int64_t, int worker) {
    if (worker > 0) throw IndexError("from worker ", worker);
  };
  EXPECT_THROW(meet(threads, fail), IndexError);
  EXPECT_TRUE(runs_each_task_once(100, threads));
}

TEST_F(ThreadPool, NoTaskStartsAfterAFailure) {
  std::atomic<int> started = 0;
  const auto fail = [&](int64_t, int) {
    ++started;
    throw ValueError("stop");
  };
  EXPECT_THROW(parallel_for(100000, threads, fail), ValueError);
  EXPECT_LE(started, threads);
}

TEST_F(ThreadPool, ANestedLoopRunsOnItsCaller) {
  meet(threads, [](int64_t, int) {
    const std::thread::id outer = std::this_thread::get_id();
    parallel_for(10, threads, [&](int64_t, int worker) {
      EXPECT_EQ(worker, 0);
      EXPECT_EQ(std::this_thread::get_id(), outer);
    });
  });
}

TEST_F(ThreadPool, OtherCallersCountAmongItsThreads) {
  std::atomic<bool> has_begun = false;
  std::atomic<bool> may_end = false;
  std::thread other;
  // The other caller finds the pool taken, and is still in its loop when the pool is free again.
  parallel_for(2, 2, [&](int64_t index, int) {
    if (index != 0) return;
    other = std::thread([&] {
      parallel_for(2, 2, [&](int64_t, int) {
        has_begun = true;
        while (!may_end) std::this_thread::yield();
      });
    });
    while (!has_begun) std::this_thread::yield();
  });
  std::atomic<int> arrived = 0;
  parallel_for(100, threads, [&](int64_t, int worker) {
    EXPECT_LT(worker, threads - 1);
    ++arrived;
    while (arrived < threads - 1) std::this_thread::yield();
  });
  may_end = true;
  other.join();
  meet(threads, [](int64_t, int) {});
}

TEST_F(ThreadPool, SeveralThreadsMayLoopAndResizeAtOnce) {
  std::array<std::thread, 3> callers;
  for (std::thread& caller : callers) {
    caller = std::thread([] {
      for (int loop = 0; loop < 1000; ++loop) {
        set_num_threads(1 + loop % 6);
        EXPECT_TRUE(runs_each_task_once(20, 6));
      }
    });
  }
  for (std::thread& caller : callers) caller.join();
}

TEST_F(ThreadPool, WorkersLeaveSignalsToTheHost) {
  meet(threads, [](int64_t, int worker) {
    sigset_t blocked;
    pthread_sigmask(SIG_SETMASK, nullptr, &blocked);
    EXPECT_EQ(sigismember(&blocked, SIGINT), worker > 0);
    EXPECT_EQ(sigismember(&blocked, SIGSEGV), 0);
  });
}

TEST_F(ThreadPool, TheCountMustBePositiveAndIsCapped) {
  EXPECT_THROW(set_num_threads(0), ValueError);
  EXPECT_EQ(num_threads(), threads);
  set_num_threads(max_threads + 1);
  EXPECT_EQ(num_threads(), max_threads);
}

// ThreadSanitizer does not allow threads in the child of a threaded process.
#ifndef __SANITIZE_THREAD__
TEST_F(ThreadPool, AForkedChildGetsThreadsOfItsOwn) {
  meet(threads, [](int64_t, int) {});
  const auto child = [] {
    std::atomic<int> visits = 0;
    meet(threads, [&](int64_t, int) { ++visits; });
    _exit(visits);
  };
  EXPECT_EXIT(child(), testing::ExitedWithCode(threads), "");
}
#endif

}  // namespace
}  // namespace plait
