/// The engine lock, and what else the engine asks of the program that hosts it.
///
/// One lock guards all arrays, nodes and buffers, and every call into the engine holds it. The host
/// supplies it: Python's is the GIL, so small operations pay nothing for it. The engine lets go of
/// it only in this file's functions, to run a large loop or to wait for another thread's.
#pragma once

#include <string>
#include <string_view>

#include "base/function_ref.h"

namespace plait {

/// Until a host says otherwise the lock is a mutex, which a program with one thread may ignore.
struct Host {
  bool (*holds_lock)();

  /// As `with_engine_lock`, for a thread that doesn't hold it.
  bool (*with_lock)(FunctionRef<void()> work);

  /// Releases the engine lock, and returns what `relock` needs.
  void* (*unlock)();
  void (*relock)(void* token);

  /// Throws if the user has asked to stop. It may run any code, the engine's included.
  void (*check_interrupt)() = [] {};

  /// The place in the user's program that is running now, as "file:line".
  std::string (*source_line)() = [] { return std::string(); };

  /// Is told of an operation that a device can't run, before its operands go to the CPU and back.
  /// It may throw, to forbid that.
  void (*note_round_trip)(std::string_view operation,
                          std::string_view device) = [](std::string_view, std::string_view) {};
};

Host& host();

/// Runs `work` with the engine lock, from any thread, whether or not that holds it already. Returns
/// false, having run nothing, if the host has begun to shut down and the lock can't be had.
bool with_engine_lock(FunctionRef<void()> work);

/// Runs `work`, which touches nothing that the lock guards, while other threads use the engine.
void run_unlocked(FunctionRef<void()> work);

/// Throws if the user has asked to stop. Work inside `run_unlocked` that may be abandoned calls
/// this often, on the thread that started it; it asks the host a few times a second.
void poll_interrupt();

/// While one lives, `poll_interrupt` does nothing on this thread. It is for work that must not be
/// left half done; the host sees the interrupt afterwards.
class Uninterrupted {
 public:
  Uninterrupted();
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
  ~Uninterrupted();
};

/// Lets other threads run until `ready()`, which must come true at the end of some `run_unlocked`
/// or before that thread next releases the lock.
void wait_until(FunctionRef<bool()> ready);

/// Waits for all unlocked work and starts no more until `resume_unlocked_work`, so that `fork`
/// copies no array that is half written.
void pause_unlocked_work();
void resume_unlocked_work();

}  // namespace plait
