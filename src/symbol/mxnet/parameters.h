/// MXNet's `.params` files: a list of arrays, and then their names. Each array's record has one of
/// four layouts, and all numbers are little-endian.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/function_ref.h"
#include "symbol/run.h"

namespace plait::sym::mxnet {

/// 0x112, in 64 bits.
inline constexpr std::string_view parameters_magic{"\x12\x01\0\0\0\0\0\0", 8};

inline constexpr int64_t max_arrays = int64_t{1} << 20;
inline constexpr int64_t max_name_bytes = int64_t{1} << 16;

/// A file, or bytes in memory. `read` is never asked for what lies beyond `size`, and may be called
/// without the engine lock.
struct Source {
  int64_t size;
  FunctionRef<void(int64_t offset, std::span<std::byte> bytes)> read;
};

/// No array is allocated until all the records have been checked against the size of the source.
Bindings read_parameters(const Source& source);

/// The type that MXNet gives this number. bfloat16 is widened to float32.
std::optional<DType> dtype_numbered(int64_t number);

}  // namespace plait::sym::mxnet
