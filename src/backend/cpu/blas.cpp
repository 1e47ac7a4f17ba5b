#include "backend/cpu/blas.h"

#include <sched.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/error.h"
#include "base/placement.h"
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
  const int count = std::min(num_threads(), most_own_threads);
  const std::lock_guard lock(threads_lock);
  if (++threads_users > 1 || !blas_.is_bundled_) return;
  blas_.set_threads_(count);
  keep_threads_away(blas_.library_, count);
}

Blas::Threads::~Threads() {
  const std::lock_guard lock(threads_lock);
  if (--threads_users == 0 && blas_.is_bundled_) blas_.set_threads_(1);
}

void* Blas::find(const std::string& name) const {
  return library_.has(prefix_ + name) ? library_.address_of(prefix_ + name) : nullptr;
}

const Blas* Blas::get() {
  // It is never unloaded, since other threads may be inside it at exit.
  static const Blas* const blas = []() -> const Blas* {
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
