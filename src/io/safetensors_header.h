/// The header of a safetensors file: a JSON object that gives each array's type, shape and place in
/// the data that follows. Nothing here needs the engine lock.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/dtype.h"
#include "base/layout.h"

namespace plait::io {

/// The limit of the format's own library, so that each can read whatever the other writes.
inline constexpr int64_t max_header_bytes = 100'000'000;

using Metadata = std::map<std::string, std::string>;

/// An element type of the format.
struct StoredType {
  std::string_view name;
  DType dtype;  ///< What it loads as.
  int64_t bytes;

  friend bool operator==(const StoredType&, const StoredType&) = default;
};

inline constexpr StoredType stored_bfloat16{"BF16", DType::float32, 2};

/// The type that holds `dtype` as it is, or null if the format has none.
const StoredType* find_stored_type(DType dtype);

struct HeaderEntry {
  std::string name;
  StoredType type;
  Dims shape;
  ByteRange place;  ///< From the end of the header.
};

struct Header {
  std::vector<HeaderEntry> entries;  ///< In the order of the text.
  Metadata metadata;

  /// The positions of the entries, in the order of their data.
  std::vector<size_t> data_order() const;
};

/// Raises ValueError unless the entries are well formed, have different names, and cover exactly
/// `data_bytes` bytes between them.
Header parse_header(std::string_view text, int64_t data_bytes);

/// Gives the entries their places, widest elements first so that all are aligned, and returns the
/// text, padded to keep them so. Raises ValueError if `parse_header` would refuse it.
std::string lay_out(Header& header);

}  // namespace plait::io
