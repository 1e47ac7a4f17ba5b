/// The threads that run large loops.
///
/// The caller works too, and never waits for a thread that hasn't started on a task, so a busy
/// machine costs no more than running alone. The pool is rebuilt after `fork`.
#pragma once

#include <cstdint>

#include "base/function_ref.h"

namespace plait {

inline constexpr int max_threads = 1024;

/// The most threads that work on one loop, the caller included. It starts as
/// `default_thread_count()`, and so raises ValueError for a bad `PLAIT_NUM_THREADS`.
int num_threads();

/// Raises ValueError unless `count` is positive, and caps it at `max_threads`. Any thread may call
/// it at any time; loops that have begun keep their threads.
void set_num_threads(int count);

/// Calls `task(index, worker)` for each index in [0, count), and returns when all are done.
///
/// `worker` is in [0, max_workers) and is 0 on the calling thread; no two tasks that run at once
/// have the same one. Each worker starts on its own run of consecutive indices, the same from call
/// to call so that data stays in its cache, and then helps the others. When a task throws, no more
/// start and the exception is rethrown here. Any thread may call this, from inside a task too: if
/// the pool is taken, the caller runs all the tasks itself.
void parallel_for(int64_t count, int max_workers,
                  FunctionRef<void(int64_t index, int worker)> task);

}  // namespace plait
