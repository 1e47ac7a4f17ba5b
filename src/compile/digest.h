/// SHA-256, which names the cache's files and vouches for their contents.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace plait::compile {

/// In hexadecimal digits.
inline constexpr size_t digest_length = 64;

std::string digest_of(std::string_view bytes);

/// Different lists have different digests, even if they would join to the same text.
std::string digest_of_list(std::span<const std::string> items);

bool is_digest(std::string_view text);

}  // namespace plait::compile
