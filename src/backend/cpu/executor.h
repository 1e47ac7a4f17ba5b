/// Runs loop programs tile by tile, on as many threads as the work deserves.
#pragma once

#include <cstddef>
#include <span>

#include "plan/loop.h"

namespace plait::cpu {

/// Roughly what one thread would take, in microseconds.
double estimate_microseconds(const plan::Loop& loop);

/// Touches nothing that the engine lock guards. It calls `poll_interrupt` as it goes, and its
/// outputs are unfinished if that throws.
void run(const plan::Loop& loop, std::span<std::byte* const> buffers);

}  // namespace plait::cpu
