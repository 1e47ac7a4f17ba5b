/// Runs foreign work on arrays, now or on a stream. Either way the program sees what it would if
/// the work had run at this statement. If these raise, the work has not begun and never will.
#pragma once

#include <functional>
#include <span>

#include "array/evaluation/staging.h"
#include "backend/accelerator.h"
#include "device/stream.h"

namespace plait {

/// Runs `work` on this thread, without the engine lock, after all that is queued on `stream`.
void run_after(Stream& stream, std::span<const Access> operands, FunctionRef<void(Addresses)> work);

/// Queues `work`, which must not throw, and returns the point after it. Pending operands are
/// computed first. Returns null, having queued nothing, if foreign code can see an operand.
SharedEvent queue_on(Stream& stream, std::span<const Access> operands,
                     std::function<void(Addresses)> work);

/// Has `launch` queue work on `stream`, an accelerator's, which keeps the uses of its buffers in
/// order by itself. `launch` must not release the engine lock.
void launch_on(Stream& stream, std::span<const Access> operands,
               FunctionRef<void(std::span<const Address>)> launch);

}  // namespace plait
