/// A counting sort, for keys of which few are distinct, however far apart those lie.
#pragma once

#include <cstdint>
#include <span>

namespace plait::cpu {

/// Overwrites the keys with the positions that sort them stably. If it finds too many distinct
/// ones, which takes it little time, it changes nothing and returns false.
bool argsort_few_values(std::span<int64_t> keys, int workers);

}  // namespace plait::cpu
