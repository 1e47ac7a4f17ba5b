/// IEEE half precision as a storage type: it converts, and arithmetic is done in `float`.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

namespace plait {

struct Float16 {
  uint16_t bits;

  Float16() = default;

  /// Rounds once, to the nearest and then to even. A `float` widens exactly on its way here.
  explicit Float16(double value) : bits(std::signbit(value) ? 0x8000 : 0) {
    const double magnitude = std::fabs(value);
    if (std::isnan(value)) {
      bits |= 0x7e00;
    } else if (magnitude >= 65520) {
      bits |= 0x7c00;
    } else if (magnitude < 0x1p-14) {
      // The last place of 2^28 is worth 2^-24, as a subnormal's is, so the addition rounds.
      bits |= static_cast<uint16_t>(std::bit_cast<uint64_t>(magnitude + 0x1p28));
    } else {
      constexpr int dropped = 52 - 10;
      uint64_t wide = std::bit_cast<uint64_t>(magnitude) - (uint64_t{1023 - 15} << 52);
      wide += (uint64_t{1} << (dropped - 1)) - 1 + ((wide >> dropped) & 1);
      bits |= static_cast<uint16_t>(wide >> dropped);
    }
  }

  explicit operator float() const {
    const uint32_t magnitude = bits & 0x7fffU;
    const uint32_t sign = (bits & 0x8000U) << 16;
    if (magnitude >= 0x7c00) return std::bit_cast<float>(sign | 0x7f800000 | (magnitude << 13));
    return std::bit_cast<float>(sign | (magnitude << 13)) * 0x1p112F;
  }

  explicit operator double() const { return static_cast<float>(*this); }
};

}  // namespace plait
