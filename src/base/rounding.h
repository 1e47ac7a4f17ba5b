/// Counts how many pieces of one size cover a length.
#pragma once

#include <cstdint>

namespace plait {

constexpr int64_t divide_up(int64_t count, int64_t size) { return (count + size - 1) / size; }

}  // namespace plait
