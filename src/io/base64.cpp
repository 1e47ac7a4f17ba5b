#include "io/base64.h"

namespace plait::io {
namespace {

constexpr std::string_view digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
constexpr int digit_bits = 6;
constexpr int byte_bits = 8;

}  // namespace

std::string to_base64(std::span<const std::byte> bytes) {
  std::string text;
  uint32_t waiting = 0;
  int count = 0;
  for (const std::byte byte : bytes) {
    waiting = waiting << byte_bits | std::to_integer<uint32_t>(byte);
    for (count += byte_bits; count >= digit_bits; count -= digit_bits) {
      text += digits[(waiting >> (count - digit_bits)) % digits.size()];
    }
  }
  if (count > 0) text += digits[(waiting << (digit_bits - count)) % digits.size()];
  text.resize(base64_length(std::ssize(bytes)), '=');
  return text;
}

bool from_base64(std::string_view text, std::span<std::byte> bytes) {
  if (std::ssize(text) != base64_length(std::ssize(bytes))) return false;
  uint32_t waiting = 0;
  int count = 0;
  for (std::byte& byte : bytes) {
    for (; count < byte_bits; count += digit_bits, text.remove_prefix(1)) {
      const size_t digit = digits.find(text.front());
      if (digit == std::string_view::npos) return false;
      waiting = waiting << digit_bits | static_cast<uint32_t>(digit);
    }
    count -= byte_bits;
    byte = static_cast<std::byte>(waiting >> count);
  }
  return text.find_first_not_of('=') == std::string_view::npos;
}

}  // namespace plait::io
