/// The whole source of a loop's kernel: its parameters, each thread's share, and the folds.
#pragma once

#include <string>

#include "backend/gpu/loops/numbers.h"

namespace plait::gpu {

/// The kernel takes the variant's buffers, and then the numbers or a buffer that holds them.
std::string kernel_source(const Variant& variant, const Numbers& numbers, const Traits& traits);

}  // namespace plait::gpu
