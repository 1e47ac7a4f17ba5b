/// Bytes as text, by RFC 4648, with padding.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace plait::io {

constexpr int64_t base64_length(int64_t bytes) { return (bytes + 2) / 3 * 4; }

std::string to_base64(std::span<const std::byte> bytes);

/// Returns false unless `text` is exactly that many bytes.
[[nodiscard]] bool from_base64(std::string_view text, std::span<std::byte> bytes);

}  // namespace plait::io
