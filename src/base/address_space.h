/// How near the process is to the limits that `ulimit -v` and `ulimit -d` set.
#pragma once

#include <cstdint>

namespace plait {

/// The bytes that can still be mapped, or the largest int64 if there is no limit. It allocates
/// nothing.
int64_t address_space_left();

}  // namespace plait
