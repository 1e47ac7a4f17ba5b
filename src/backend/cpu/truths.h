/// Reduces lines of adjacent bools as bytes, and reads no further than it must.
#pragma once

#include <cstdint>

#include "backend/cpu/opaque.h"

namespace plait::cpu {

enum class Question : uint8_t { any, all, how_many };

/// Answers for each line along the last axis of `mask`, which is not empty. `result` is packed in
/// C order, and is int64 for `how_many` and otherwise bool.
void ask_of_lines(Question question, Elements result, Elements mask);

}  // namespace plait::cpu
