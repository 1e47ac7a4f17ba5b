/// Waits for something outside the engine, such as a device's queue. It is part of base/host.h.
#pragma once

#include <chrono>

#include "base/function_ref.h"

namespace plait {

using Timeout = std::chrono::milliseconds;

/// Calls `is_ready_within` until it is true, without the engine lock, and throws if the user asks
/// to stop. Unlike `run_unlocked`, it doesn't hold up a `fork`.
void wait_interruptibly(FunctionRef<bool(Timeout)> is_ready_within);

}  // namespace plait
