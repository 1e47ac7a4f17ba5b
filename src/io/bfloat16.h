/// The upper half of a `float`. Files hold it, but arrays don't.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

namespace plait::io {

struct BFloat16 {
  uint16_t bits;

  BFloat16() = default;

  /// Rounds to the nearest, and then to even. A NaN keeps what fits of its payload.
  explicit BFloat16(float value) {
    constexpr uint32_t payload = 0x7f;
    constexpr uint32_t quiet = 0x40;
    const auto wide = std::bit_cast<uint32_t>(value);
    const uint32_t upper = wide >> 16;
    const uint32_t not_a_number = (upper & payload) != 0 ? upper : upper | quiet;
    const uint32_t rounded = (wide + 0x7fff + (upper & 1)) >> 16;
    bits = static_cast<uint16_t>(std::isnan(value) ? not_a_number : rounded);
  }

  explicit BFloat16(double value) : BFloat16(round_to_odd(value)) {}

  explicit operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }

 private:
  /// Cuts towards zero and sets the last bit if anything was lost, so that a number just beside a
  /// tie is not taken for one when it is rounded again.
  static float round_to_odd(double value) {
    const auto nearest = static_cast<float>(value);
    if (nearest == value || std::isnan(value)) return nearest;
    const bool grew = std::fabs(nearest) > std::fabs(value);
    return std::bit_cast<float>((std::bit_cast<uint32_t>(nearest) - grew) | 1);
  }
};

}  // namespace plait::io
