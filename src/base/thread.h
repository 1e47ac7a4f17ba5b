/// Starts threads of plait's own.
#pragma once

#include <pthread.h>

#include <csignal>
#include <cstdint>
#include <exception>
#include <thread>
#include <utility>

namespace plait {

/// Whether the limits on memory leave room for another stack, and for `heap_bytes` besides.
bool has_room_for_thread(int64_t heap_bytes = 0);

/// glibc allocates a loaded library's thread-local storage at its first use, and ends the process
/// if it can't. This has that done now, and waits for room if there is none.
void claim_thread_storage();

/// Runs `work` on a detached thread, and returns false if there is no room for one, or the system
/// refuses it. Signals are left to the host's threads, which expect them, apart from the thread's
/// own faults.
template <class Work>
bool start_thread(Work work) {
  if (!has_room_for_thread()) return false;
  sigset_t blocked;
  sigset_t previous;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_SETMASK, &blocked, &previous);  // The new thread inherits the mask.
  bool started = true;
  try {
    std::thread([work = std::move(work)]() mutable {
      claim_thread_storage();
      work();
    }).detach();
  } catch (const std::exception&) {
    started = false;
  }
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  return started;
}

}  // namespace plait
