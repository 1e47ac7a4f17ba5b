/// The engine lock, for code that any thread may call.
#pragma once

#include "base/function_ref.h"

namespace plait::ffi {

/// As `with_engine_lock`, but throws RuntimeError if the host is shutting down.
void run_with_lock(FunctionRef<void()> work);

/// Lets go of the engine lock during `work`, if this thread holds it. Unlike `run_unlocked`, it is
/// for work that may never end, so `fork` doesn't wait for it.
void run_without_lock(FunctionRef<void()> work);

}  // namespace plait::ffi
