#include "backend/cpu/blas.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <ctime>
#include <mutex>
#include <utility>

#include "base/address_space.h"
#include "base/error.h"
#include "base/thread_placement.h"
#include "base/thread_pool.h"

namespace plait::cpu {
namespace {

/// Each caller takes one of OpenBLAS's work buffers, and every build has at least 50.
constexpr int system_buffers = 50;

/// The bundled build has 128, some of which are left for the host's other threads.
constexpr int bundled_buffers = 96;

/// Each of OpenBLAS's own threads keeps one of the buffers that are left.
constexpr int most_own_threads = 24;

/// How many `Blas::Threads` live. `fork` waits for unlocked work, so it never copies a held lock.
std::mutex threads_lock;
int threads_users = 0;

constexpr int64_t mebibyte = 1 << 20;

/// A work buffer of the bundled build and of a usual one, with a little to spare.
constexpr int64_t bundled_buffer_bytes = 34 * mebibyte;
constexpr int64_t system_buffer_bytes = 130 * mebibyte;

/// The bundled library's code, and the buffer that it maps as it loads.
constexpr int64_t loading_bytes = 32 * mebibyte + bundled_buffer_bytes;

/// Enough for the stacks and buffers of all its own threads.
constexpr int64_t ample_bytes = 1024 * mebibyte;

/// The callers that found room scarce, and may not yet have their buffers.
std::atomic<int> cramped_callers = 0;

/// Measuring takes longer than a small call, so good news is trusted for one tick of the clock.
bool is_room_ample() {
  static std::atomic<int64_t> ample_at = -1;
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  const int64_t tick = int64_t{now.tv_sec} * 1'000'000'000 + now.tv_nsec;
  if (ample_at.load(std::memory_order_relaxed) == tick) return true;
  if (address_space_left() < ample_bytes) return false;
  ample_at.store(tick, std::memory_order_relaxed);
  return true;
}

[[noreturn]] void fail_for_room(int64_t bytes) {
  throw MemoryError("unable to allocate ", bytes / mebibyte,
                    " MiB for OpenBLAS within the process's limit on memory");
}

/// Confines this thread to the CPU that it is on, for as long as it lives.
class OneCpu {
 public:
  OneCpu() {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    confined_ = sched_getaffinity(0, sizeof previous_, &previous_) == 0 &&
                sched_setaffinity(0, sizeof one, &one) == 0;
  }
  OneCpu(const OneCpu&) = delete;
  OneCpu& operator=(const OneCpu&) = delete;
  ~OneCpu() {
    if (confined_) sched_setaffinity(0, sizeof previous_, &previous_);
  }

 private:
  cpu_set_t previous_;
  bool confined_;
};

std::string bundled_path() { return SharedLibrary::beside_plait("libplait_openblas.so"); }

SharedLibrary open_without_threads() {
  // While it loads, OpenBLAS starts a spinning thread for each other CPU that it may use. Setting
  // OPENBLAS_NUM_THREADS would also stop that, but races with threads that read the environment.
  const OneCpu one_cpu;
  return SharedLibrary::open({bundled_path(), "libopenblas.so.0"});
}

/// OpenBLAS wakes its threads itself, so they stay away until they are next placed.
void keep_threads_away(const SharedLibrary& library, int count) {
  const std::string symbol = "openblas_setaffinity";
  const std::optional<cpu_set_t> allowed = cpus_of(pthread_self());
  if (!allowed || !library.has(symbol)) return;
  const Entry<int(int thread, size_t size, cpu_set_t* cpus)> confine{library, symbol};
  cpu_set_t cpus = without_this_cpu(*allowed);
  // The last of the threads is the caller.
  for (int thread = 0; thread < count - 1; ++thread) confine(thread, sizeof cpus, &cpus);
}

/// Its configuration reads as "OpenBLAS 0.3.30 DYNAMIC_ARCH ...".
std::string name_and_version(const std::string& configuration) {
  return configuration.substr(0, configuration.find(' ', configuration.find(' ') + 1));
}

}  // namespace

Blas::Blas(SharedLibrary library)
    : library_(std::move(library)),
      prefix_(library_.has("scipy_cblas_sgemm") ? "scipy_" : ""),
      routines_({library_, prefix_ + "cblas_s"}, {library_, prefix_ + "cblas_d"},
                {library_, prefix_ + "cblas_c"}, {library_, prefix_ + "cblas_z"}),
      set_threads_(library_, prefix_ + "openblas_set_num_threads"),
      is_bundled_(library_.name() == bundled_path()) {
  const std::string openblas = prefix_ + "openblas_";
  const Entry<int()> threads{library_, openblas + "get_num_threads"};
  const Entry<const char*()> configuration{library_, openblas + "get_config"};
  const Entry<const char*()> kernel{library_, openblas + "get_corename"};

  if (is_bundled_) set_threads_(1);
  // The system's copy has threads only if other code loaded it first. That code's settings stay,
  // and it is the pool that stands aside.
  max_callers_ = is_bundled_ ? bundled_buffers : threads() == 1 ? system_buffers : 1;
  description_ = concat(name_and_version(configuration()), " (", kernel(), " kernels, ",
                        is_bundled_ ? "bundled" : "the system's", ")");
}

Blas::Threads::Threads(const Blas& blas) : blas_(blas) {
  const int count = is_room_ample() ? std::min(num_threads(), most_own_threads) : 1;
  const std::lock_guard lock(threads_lock);
  if (++threads_users > 1 || !blas_.is_bundled_) return;
  blas_.set_threads_(count);
  keep_threads_away(blas_.library_, count);
}

Blas::Threads::~Threads() {
  const std::lock_guard lock(threads_lock);
  if (--threads_users == 0 && blas_.is_bundled_) blas_.set_threads_(1);
}

Blas::Call::Call() : is_counted_(!is_room_ample()) {
  if (!is_counted_) return;
  const int64_t each = get()->is_bundled_ ? bundled_buffer_bytes : system_buffer_bytes;
  const int64_t room = address_space_left();
  const int64_t bytes = ++cramped_callers * each;
  if (bytes <= room) return;
  --cramped_callers;
  fail_for_room(bytes);
}

Blas::Call::~Call() {
  if (is_counted_) --cramped_callers;
}

void* Blas::find(const std::string& name) const {
  return library_.has(prefix_ + name) ? library_.address_of(prefix_ + name) : nullptr;
}

const Blas* Blas::get() {
  // It is never unloaded, since other threads may be inside it at exit.
  static const Blas* const blas = []() -> const Blas* {
    if (address_space_left() < loading_bytes) fail_for_room(loading_bytes);
    try {
      return new Blas(open_without_threads());
    } catch (const RuntimeError&) {
      return nullptr;
    }
  }();
  return blas;
}

std::string describe_blas() {
  const Blas* blas = Blas::get();
  if (blas != nullptr) return blas->description();
  return "none (OpenBLAS could not be loaded, so matrix products use plain loops)";
}

}  // namespace plait::cpu
