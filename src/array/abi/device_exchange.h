/// What sharing an accelerator's memory with another library needs beyond array/sharing.h: names
/// for the device and the memory, and an order between that library's queued work and plait's.
#pragma once

#include <plait/dlpack.h>

#include <optional>

#include "array/array.h"
#include "backend/cuda/exchange.h"
#include "base/error.h"

namespace plait {

/// An array that another library can't be given, or one that plait can't hold. Python's
/// BufferError.
struct ExchangeError : ValueError {
  using ValueError::ValueError;
};

using cuda::legacy_default_stream;
using cuda::StreamNumber;

/// Null stands for the host.
PlaitDLDevice to_dlpack(const Device* device);
bool is_cuda(const Device* device);

/// The card that a DLPack device is, or null for another kind. Raises ExchangeError, and says why,
/// if plait can't use that card, unless the memory is managed: the CPU can reach that too.
Device* card_for(PlaitDLDevice device);

inline Device& first_card() { return *card_for({PLAIT_DL_CUDA, 0}); }

/// The card whose memory this is. Raises ExchangeError if it is none's.
Device& card_holding(const std::byte* address);

/// This thread's current stream on a card.
StreamNumber stream_number(Device& card);

/// Points a tensor at the first element of an exported array. On a card, `stream`, if there is one,
/// then waits for the work on the array. OpenCL has no shared streams, so there the caller waits.
void hand_over(const Array& array, std::optional<StreamNumber> stream, PlaitDLTensor& tensor);

/// Has later work on an exported array's memory wait for whatever its borrower has queued.
void take_back(const Array& array) noexcept;

/// As `wrap_foreign`, for the memory of a card's that `memory` spans and keeps alive. Work on it
/// waits for all that is now in the stream `ready_on`, and `memory` is dropped only when that work
/// has finished. Raises ExchangeError if it is no card's memory.
Array take_over(Device& card, Ref<Buffer> memory, Layout layout, DType dtype, bool writable,
                StreamNumber ready_on);

}  // namespace plait
