/// Starts threads of plait's own.
#pragma once

#include <pthread.h>

#include <csignal>
#include <exception>
#include <thread>
#include <utility>

namespace plait {

/// Runs `work` on a detached thread, and returns false if the system refuses one. Signals are left
/// to the host's threads, which expect them, apart from the thread's own faults.
template <class Work>
bool start_thread(Work work) {
  sigset_t blocked;
  sigset_t previous;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_SETMASK, &blocked, &previous);  // The new thread inherits the mask.
  bool started = true;
  try {
    std::thread(std::move(work)).detach();
  } catch (const std::exception&) {
    started = false;
  }
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  return started;
}

}  // namespace plait
