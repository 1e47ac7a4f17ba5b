/// Lends arrays to other libraries as DLPack tensors, and borrows theirs. Memory is shared both
/// ways, under the rules of array/sharing.h.
#pragma once

#include <plait/dlpack.h>

#include <memory>
#include <optional>

#include "array/abi/device_exchange.h"
#include "array/views.h"

namespace plait {

struct EndLoan {
  void operator()(PlaitDLManagedTensorVersioned* tensor) const {
    if (tensor->deleter != nullptr) tensor->deleter(tensor);
  }
};

using ManagedTensor = std::unique_ptr<PlaitDLManagedTensorVersioned, EndLoan>;

PlaitDLDataType to_dlpack(DType dtype);
std::optional<DType> from_dlpack(PlaitDLDataType dtype);

/// Computes the array, and shares it until the tensor's deleter runs, which may be on any thread
/// and without the engine lock. A scalar is lent as a copy, as nothing may alias one. On a
/// card, the elements are ready for what is next queued on `stream`.
ManagedTensor to_dlpack(const Array& array, CopyMode mode = CopyMode::if_needed,
                        std::optional<StreamNumber> stream = legacy_default_stream);

/// An array over the tensor's memory. The loan ends when that is no longer needed, or at once if
/// this throws. One of plait's own tensors gives back the array that it was made of. On a card, the
/// elements must be ready for what is next queued on `stream`.
Array from_dlpack(ManagedTensor tensor, StreamNumber stream = legacy_default_stream);

/// Makes a buffer over some of a tensor's memory, which ends the loan when it is destroyed.
using HoldTensor = Ref<Buffer> (*)(std::byte* data, int64_t size, ManagedTensor tensor);

/// A deleter may run the host's code, which a buffer must not. Such a host brings its own buffers.
void set_tensor_holder(HoldTensor hold);

}  // namespace plait
