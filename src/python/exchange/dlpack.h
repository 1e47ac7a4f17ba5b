/// Python's side of DLPack: `__dlpack__`, `from_dlpack`, and the capsules that pass between them.
#pragma once

#include "array/abi/device_exchange.h"
#include "python/calls/boundary.h"

namespace plait::python {

/// Whether the object's type has `__dlpack__`.
bool has_dlpack(nb::handle object);

/// Shares the memory of any library's array. Raises AttributeError if the object has no
/// `__dlpack__`, and BufferError if plait can't hold what that gives.
Array import_dlpack(nb::handle object);

/// A CUDA stream by its number. Raises ValueError for 0, which could mean either default stream.
StreamNumber to_stream_number(nb::handle object);

template <class Exchange>
auto with_buffer_errors(Exchange exchange) {
  try {
    return exchange();
  } catch (const ExchangeError& error) {
    throw_python_error(PyExc_BufferError, error.what());
  }
}

void define_dlpack(nb::module_& module);

}  // namespace plait::python
