/// Arrays over memory that belongs to a Python object.
#pragma once

#include "array/array.h"
#include "python/calls/boundary.h"

namespace plait::python {

/// Shares the memory of a NumPy array, or copies it if its byte order is not the machine's. Throws
/// NotNative if plait lacks its dtype.
Array from_numpy(nb::handle numpy_array);

/// Memory that stays valid for as long as `owner` lives.
Ref<Buffer> buffer_owned_by(nb::object owner, std::byte* data, int64_t size, bool writable);

/// The object whose memory `array` shares with foreign code, or null.
nb::handle foreign_owner(const Array& array);

/// Whether the memory came from outside as read-only.
bool has_read_only_memory(const Array& array);

}  // namespace plait::python
