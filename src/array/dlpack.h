/// Lends arrays to other libraries as DLPack tensors, and borrows theirs. Memory is shared both
/// ways, under the rules of array/sharing.h.
#pragma once

#include <plait/dlpack.h>

#include <memory>
#include <optional>

#include "array/views.h"
#include "base/error.h"
#include "base/function_ref.h"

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

/// What loans ask of the program that hosts the engine. The defaults suit one with a single thread.
struct LoanHost {
  /// Runs `work` with the engine lock, which the calling thread may hold already. While the host is
  /// shutting down it may do nothing.
  void (*with_engine_lock)(FunctionRef<void()> work);

  /// A buffer over some of a tensor's memory. It ends the loan when the deleter can safely run.
  Ref<Buffer> (*hold)(std::byte* data, int64_t size, ManagedTensor tensor);
};

LoanHost& loan_host();

}  // namespace plait
