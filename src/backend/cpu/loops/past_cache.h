/// Stores that go straight to memory, on the processors that have them.
#pragma once

#include <cstdint>

#include "backend/cpu/kernels.h"

namespace plait::cpu {

/// The smallest store that can bypass the cache.
inline constexpr int64_t bypassing_word = 4;

/// Bypassing pays in a loop that moves more bytes than this. Without such stores, none does.
int64_t bypass_threshold();

/// Copies rows whose stride is `tiles[0].stride` in both tiles, past the cache where it can.
void write_past_cache(const Tile* tiles, int64_t rows, int64_t columns);

/// Makes what this thread wrote that way visible to the others.
void finish_writes_past_cache();

}  // namespace plait::cpu
