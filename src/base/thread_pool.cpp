#include "base/thread_pool.h"

#include <pthread.h>
#include <semaphore.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <exception>
#include <limits>
#include <optional>
#include <thread>
#include <utility>

#include "base/cpu_count.h"
#include "base/error.h"
#include "base/thread.h"
#include "base/thread_placement.h"

namespace plait {
namespace {

using Task = FunctionRef<void(int64_t index, int worker)>;

/// Two cache lines, because CPUs fetch them in pairs.
constexpr size_t sharing_distance = 128;

/// Covers the Python statements between two loops, and is about what a sleep and a wake cost.
constexpr std::chrono::microseconds spin_time{60};

/// Enough pauses that a system call between them adds little to the time it takes to notice work.
constexpr int pauses_per_yield = 64;

/// What glibc maps to give a thread a heap of its own. A worker without one could fail to allocate
/// even the few bytes that glibc itself needs, and that ends the process.
constexpr int64_t worker_heap_bytes = 128 << 20;

/// A spinning thread offers its CPU only if the thread that it waits for is there too. Any other
/// would keep it for milliseconds.
enum class Spin : uint8_t { keeping_cpu, offering_cpu };

void relax_cpu() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

/// Gives up after `spin_time`.
bool spin_until(Spin spin, const auto& ready) {
  if (ready()) return true;
  const auto deadline = std::chrono::steady_clock::now() + spin_time;
  do {
    for (int pause = 0; pause < pauses_per_yield; ++pause) {
      relax_cpu();
      if (ready()) return true;
    }
    if (spin == Spin::offering_cpu) std::this_thread::yield();
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

/// Where one thread waits for others. Waking it never blocks, as taking a mutex could.
class Waiter {
 public:
  Waiter() { sem_init(&semaphore_, 0, 0); }
  Waiter(const Waiter&) = delete;
  Waiter& operator=(const Waiter&) = delete;
  ~Waiter() { sem_destroy(&semaphore_); }

  /// Whoever makes `ready()` true must do so by a sequentially consistent write, and then `wake`.
  void wait_until(Spin spin, const auto& ready) {
    while (!spin_until(spin, ready)) {
      asleep_ = true;
      if (ready() && asleep_.exchange(false)) return;
      while (sem_wait(&semaphore_) != 0) continue;  // A signal interrupted it.
    }
  }

  bool is_asleep() const { return asleep_; }

  void wake() {
    if (asleep_ && asleep_.exchange(false)) sem_post(&semaphore_);
  }

 private:
  std::atomic<bool> asleep_ = false;
  sem_t semaphore_;
};

/// The unclaimed part of one worker's share of the tasks. It says who may take from it, so claiming
/// is one atomic step, and a worker that arrives late, even during a later loop, does no harm.
struct alignas(uint64_t) Share {
  uint16_t begin = 0;
  uint16_t end = 0;
  uint16_t workers = 0;
  uint16_t round = 0;  ///< It wraps, which at worst leaves some workers asleep for one round.

  bool is_open_to(int worker) const { return begin < end && worker < workers; }
};

/// A longer loop runs in rounds of this many tasks.
constexpr int64_t max_round = std::numeric_limits<decltype(Share::end)>::max();

struct alignas(sharing_distance) Seat {
  std::atomic<Share> share;
  Waiter waiter;
  Placement placement;
  std::atomic<bool> is_working = false;

  /// A worker that is awake already may be queuing for the waker's CPU.
  void wake_worker() {
    if (waiter.is_asleep() || placement.is_here()) placement.send_away([this] { waiter.wake(); });
  }
};

/// It is never destroyed and its threads are detached, so exit waits for nothing and breaks
/// nothing.
class Pool {
 public:
  /// Only one thread at a time may call this.
  void run(int64_t count, int workers, Task task) {
    workers = start_threads(workers);
    task_ = &task;
    for (first_ = 0; first_ < count && !failed_; first_ += max_round) {
      run_round(std::min(count - first_, max_round), workers);
    }
    if (failed_) {
      failed_ = false;
      std::rethrow_exception(std::exchange(error_, nullptr));
    }
  }

 private:
  void run_round(int64_t count, int workers) {
    caller_cpu_.store(sched_getcpu(), std::memory_order_relaxed);
    unfinished_.store(count, std::memory_order_relaxed);
    ++round_;
    // Backwards, so that a worker that sees its share may wake those after it.
    for (int worker = workers - 1; worker >= 0; --worker) {
      const auto start = [=](int index) {
        return static_cast<uint16_t>((count * index + workers - 1) / workers);
      };
      seats_[worker].share = {start(worker), start(worker + 1), static_cast<uint16_t>(workers),
                              round_};
    }
    work(0, workers, round_);
    wait_for_tasks(workers);
  }

  /// A caller that sleeps may wake to find its CPU given away, so it spins while a worker is
  /// running. One that has lost its own CPU would not be back for milliseconds, and gets this one.
  void wait_for_tasks(int workers) {
    constexpr int most_spins = 64;
    const auto finished = [this] { return unfinished_ == 0; };
    const auto end = seats_.begin() + workers;
    int64_t time_before = -1;
    Spin spin = Spin::keeping_cpu;
    for (int count = 0; count < most_spins; ++count) {
      if (spin_until(spin, finished)) return;
      if (spin == Spin::offering_cpu) continue;
      const auto late = std::find_if(seats_.begin(), end,
                                     [](const Seat& seat) { return seat.is_working.load(); });
      if (late == end) break;
      const int64_t time = late->placement.running_time();
      if (time != std::exchange(time_before, time)) continue;
      late->placement.bring_here();
      spin = Spin::offering_cpu;
    }
    seats_[0].waiter.wait_until(Spin::keeping_cpu, finished);
  }

  /// Takes tasks of one round only. A late worker must join the next afresh, since others rely on
  /// it to wake them.
  void work(int worker, int workers, uint16_t round) {
    // Waking is a system call, so it spreads as a tree and does not all fall to the caller.
    for (const int next : {2 * worker + 1, 2 * worker + 2}) {
      if (next < workers) seats_[next].wake_worker();
    }
    int64_t finished = 0;
    for (int step = 0; step < workers; ++step) {
      while (const std::optional<int> index = claim((worker + step) % workers, worker, round)) {
        run_task(*index, worker);
        ++finished;
      }
    }
    if (finished > 0 && (unfinished_ -= finished) == 0) seats_[0].waiter.wake();
  }

  /// The owner takes from the front and others from the back, so each goes through memory in order.
  std::optional<int> claim(int owner, int worker, uint16_t round) {
    std::atomic<Share>& share = seats_[owner].share;
    for (Share seen = share; seen.round == round && seen.is_open_to(worker);) {
      Share rest = seen;
      const int index = owner == worker ? rest.begin++ : --rest.end;
      if (share.compare_exchange_weak(seen, rest)) return index;
    }
    return std::nullopt;
  }

  void run_task(int index, int worker) {
    if (failed_) return;
    try {
      (*task_)(first_ + index, worker);
    } catch (...) {
      if (!failed_.exchange(true)) error_ = std::current_exception();
    }
  }

  [[noreturn]] void serve(int worker) {
    pthread_setname_np(pthread_self(), "plait-worker");
    Seat& seat = seats_[worker];
    while (true) {
      Share share;
      seat.placement.note_this_thread();
      const bool is_in_the_way = sched_getcpu() == caller_cpu_.load(std::memory_order_relaxed);
      seat.waiter.wait_until(is_in_the_way ? Spin::offering_cpu : Spin::keeping_cpu,
                             [&] { return (share = seat.share).is_open_to(worker); });
      seat.is_working.store(true, std::memory_order_relaxed);
      work(worker, share.workers, share.round);
      seat.is_working.store(false, std::memory_order_relaxed);
    }
  }

  /// Returns how many workers there are, which is fewer than wanted if there is no room for more.
  int start_threads(int wanted) {
    if (wanted <= workers_) return wanted;
    while (workers_ < wanted && has_room_for_thread(worker_heap_bytes) &&
           start_thread([this, worker = workers_] { serve(worker); })) {
      ++workers_;
    }
    return workers_;
  }

  std::atomic<int> caller_cpu_ = -1;

  // A worker reads these only while it holds a claim, which keeps the round from ending.
  const Task* task_ = nullptr;
  int64_t first_ = 0;
  std::atomic<bool> failed_ = false;
  std::exception_ptr error_;

  int workers_ = 1;
  uint16_t round_ = 0;
  alignas(sharing_distance) std::atomic<int64_t> unfinished_ = 0;
  std::array<Seat, max_threads> seats_;
};

std::atomic<int> thread_count = 0;  ///< Zero until first use.
std::atomic<int> callers = 0;       ///< How many threads are inside a loop that could use the pool.
std::atomic<bool> pool_taken = false;
Pool* pool = nullptr;  ///< Guarded by `pool_taken`.

/// The child has none of the threads, and they may have been in any state, so it starts afresh.
[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] {
  pool = nullptr;
  pool_taken = false;
  callers = 0;
});

/// Counts its thread among the callers, each of which occupies a CPU.
class Caller {
 public:
  Caller() : others_(callers.fetch_add(1, std::memory_order_relaxed)) {}
  Caller(const Caller&) = delete;
  Caller& operator=(const Caller&) = delete;
  ~Caller() { callers.fetch_sub(1, std::memory_order_relaxed); }

  int threads_left() const { return num_threads() - others_; }

 private:
  int others_;
};

void run_alone(int64_t count, Task task) {
  for (int64_t index = 0; index < count; ++index) task(index, 0);
}

}  // namespace

int num_threads() {
  if (int unset = 0; thread_count == unset) {
    thread_count.compare_exchange_strong(unset, std::min(default_thread_count(), max_threads));
  }
  return thread_count;
}

void set_num_threads(int count) {
  if (count < 1) throw ValueError("set_num_threads: the count must be positive, not ", count);
  thread_count = std::min(count, max_threads);
}

void parallel_for(int64_t count, int max_workers, Task task) {
  const auto wanted = static_cast<int>(std::min<int64_t>({count, max_workers, num_threads()}));
  if (wanted <= 1) return run_alone(count, task);
  const Caller caller;
  const int workers = std::min(wanted, caller.threads_left());
  if (workers <= 1 || pool_taken.exchange(true, std::memory_order_acquire)) {
    return run_alone(count, task);
  }
  struct GiveBack {
    ~GiveBack() { pool_taken.store(false, std::memory_order_release); }
  } const give_back;
  if (pool == nullptr) pool = new Pool;
  pool->run(count, workers, task);
}

}  // namespace plait
