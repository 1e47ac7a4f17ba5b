/// Lends arrays to other libraries as DLPack tensors, and borrows theirs. Memory is shared both
/// ways, under the rules of array/sharing.h.
#pragma once

#include <plait/dlpack.h>

#include <memory>
#include <optional>

#include "array/views.h"
#include "base/error.h"

namespace plait {

/// An array that DLPack can't describe, or a tensor that plait can't hold. Python's BufferError.
struct ExchangeError : ValueError {
  using ValueError::ValueError;
};

struct EndLoan {
  void operator()(PlaitDLManagedTensorVersioned* tensor) const {
    if (tensor->deleter != nullptr) tensor->deleter(tensor);
  }
};

using ManagedTensor = std::unique_ptr<PlaitDLManagedTensorVersioned, EndLoan>;

PlaitDLDataType to_dlpack(DType dtype);
std::optional<DType> from_dlpack(PlaitDLDataType dtype);

/// Computes the array, and shares it until the tensor's deleter runs, which may be on any thread
/// and without the engine lock. A scalar is lent as a copy, as nothing may alias one.
ManagedTensor to_dlpack(const Array& array, CopyMode mode = CopyMode::if_needed);

/// An array over the tensor's memory. The loan ends when that is no longer needed, or at once if
/// this throws. One of plait's own tensors gives back the array that it was made of.
Array from_dlpack(ManagedTensor tensor);

/// Makes a buffer over some of a tensor's memory, which ends the loan when it is destroyed.
using HoldTensor = Ref<Buffer> (*)(std::byte* data, int64_t size, ManagedTensor tensor);

/// A deleter may run the host's code, which a buffer must not. Such a host brings its own buffers.
void set_tensor_holder(HoldTensor hold);

}  // namespace plait
