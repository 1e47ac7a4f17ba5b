/// What it takes to share memory with other libraries that use CUDA, beyond what any `Gpu` offers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace plait::cuda {

/// A CUstream, as DLPack and `__cuda_array_interface__` give it.
using StreamNumber = uintptr_t;

inline constexpr StreamNumber legacy_default_stream = 1;      // CU_STREAM_LEGACY
inline constexpr StreamNumber per_thread_default_stream = 2;  // CU_STREAM_PER_THREAD

/// For `Gpu::take_over`, it stands for all the work on a card, of whichever library.
inline constexpr StreamNumber every_stream = ~StreamNumber{0};

/// The N of the "cuda:N" whose memory this is, if it is any card's. Raises RuntimeError if there is
/// no driver.
std::optional<int> ordinal_holding(const std::byte* address);

}  // namespace plait::cuda
