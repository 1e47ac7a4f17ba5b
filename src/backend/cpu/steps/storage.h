/// How each form of value that an operation takes or gives is laid out in an array.
#pragma once

#include "backend/cpu/steps/convert.h"
#include "ops/simd/divisor.h"
#include "ops/simd/values.h"

namespace plait::cpu {
inline namespace PLAIT_ISA {

/// Lanes past the end of a row hold one, which sends few functions down a slow path.
template <class V>
V padding() {
  return simd::splat<V>(1);
}

/// `read` and `write` move consecutive elements, and `repeat` puts one in every lane. If
/// `any_order`, the lanes may be shuffled, in the same way by all three.
template <class V, bool any_order = false>
struct Storage {
  static constexpr int64_t lanes = lane_count<V>;
  static constexpr int64_t itemsize = sizeof(Element<V>);

  static V repeat(const std::byte* from) { return simd::splat<V>(load<Element<V>>(from)); }
  static V read(const std::byte* from, auto extent) { return load(from, extent, padding<V>()); }
  static void write(std::byte* to, V value, auto extent) { store(to, value, extent); }
};

template <class M, bool any_order>
struct Storage<simd::Truth<M>, any_order> {
  static constexpr int64_t lanes = lane_count<M>;
  static constexpr int64_t itemsize = 1;

  static simd::Truth<M> repeat(const std::byte* from) {
    return {simd::splat<M>(*from == std::byte{0} ? 0 : -1)};
  }

  static simd::Truth<M> read(const std::byte* from, auto extent) {
    return {bytes_to_mask<M>(load(from, extent, Vector<uint8_t, lanes>{}))};
  }

  static void write(std::byte* to, simd::Truth<M> value, auto extent) {
    store(to, mask_to_bytes(value.mask), extent);
  }
};

template <class V, bool any_order>
struct Storage<simd::Complex<V>, any_order> {
  static constexpr int64_t lanes = lane_count<V>;
  static constexpr int64_t itemsize = 2 * sizeof(Element<V>);

  /// Shuffles are quickest within 16 bytes.
  static constexpr int group = any_order ? 16 / sizeof(Element<V>) : lanes;

  static simd::Complex<V> repeat(const std::byte* from) {
    return {Storage<V>::repeat(from), Storage<V>::repeat(from + itemsize / 2)};
  }

  static simd::Complex<V> read(const std::byte* from, auto extent) {
    const auto parts =
        simd::unzip<V, group>(load_pair(from, 2 * count_of<V>(extent), padding<V>()));
    return {parts.low, parts.high};
  }

  static void write(std::byte* to, simd::Complex<V> value, auto extent) {
    store_pair(to, simd::zip<V, group>({value.real, value.imag}), 2 * count_of<V>(extent));
  }
};

template <class V, bool any_order>
struct Storage<simd::Divisor<V>, any_order> {
  static simd::Divisor<V> repeat(const std::byte* from) {
    return simd::Divisor<V>(load<Element<V>>(from));
  }
};

}  // namespace PLAIT_ISA
}  // namespace plait::cpu
