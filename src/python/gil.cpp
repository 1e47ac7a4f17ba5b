#include "python/gil.h"

#include <pthread.h>

#include <atomic>
#include <thread>

#include "base/host.h"
#include "python/shutdown.h"

namespace plait::python {
namespace {

/// A thread that asks for the GIL during shutdown never gets it, and whatever joins that thread
/// would hang. So Python's exit closes this gate first, and lets in those who are already past it.
/// Python's own threads go round it, since by then only daemons are left, which nothing joins.
class Gate {
 public:
  /// Takes the GIL if the gate is open.
  static bool enter() {
    ++entering_;
    const bool is_open = !closed_;
    if (is_open) park_if_ended(PyGILState_Ensure);
    --entering_;
    return is_open;
  }

  static void close() {
    closed_ = true;
    const nb::gil_scoped_release unlocked;
    while (entering_ > 0) std::this_thread::yield();
  }

  static void forget_other_threads() { entering_ = 0; }

 private:
  static inline std::atomic<int> entering_ = 0;
  static inline std::atomic<bool> closed_ = false;
};

/// `PyGILState_Check` says yes to every thread once Python has ended.
bool holds_gil() {
  const PyThreadState* const running = _PyThreadState_UncheckedGet();
  return running != nullptr && running == PyGILState_GetThisThreadState();
}

void relock(void* token) {
  park_if_ended([token] {
    PyEval_RestoreThread(static_cast<PyThreadState*>(token));
    return token;
  });
}

bool with_gil(FunctionRef<void()> work) {
  struct Leave {
    bool is_foreign;

    ~Leave() {
      DeferredReference::drop_released();
      park_if_ended([this] {
        if (is_foreign) {
          PyGILState_Release(PyGILState_UNLOCKED);
        } else {
          PyEval_SaveThread();
        }
        return true;
      });
    }
  };
  PyThreadState* const state = PyGILState_GetThisThreadState();
  if (state == nullptr) {
    if (!Gate::enter()) return false;
  } else {
    if (Py_IsInitialized() == 0) return false;
    relock(state);
  }
  const Leave leave{.is_foreign = state == nullptr};
  work();
  return true;
}

}  // namespace

void make_gil_the_engine_lock() {
  import_from("atexit", "register")(nb::cpp_function(Gate::close));
  pthread_atfork(nullptr, nullptr, Gate::forget_other_threads);
  host().holds_lock = holds_gil;
  host().with_lock = with_gil;
  host().unlock = []() -> void* { return PyEval_SaveThread(); };
  host().relock = relock;
}

}  // namespace plait::python
