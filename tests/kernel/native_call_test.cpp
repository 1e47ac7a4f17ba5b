#include "kernel/native_call.h"

#include <gtest/gtest.h>

#include <complex>
#include <cstring>
#include <tuple>

namespace plait::kernel {
namespace {

using Complex64 = std::complex<float>;
using Complex128 = std::complex<double>;

template <class T>
Element element_of(T value) {
  Element element{};
  std::memcpy(element.data(), &value, sizeof value);
  return element;
}

/// Passes `values` to a function that the compiler made, which gives back the first.
template <class First, class... Rest>
void expect_arrival(First first, Rest... rest) {
  static std::tuple<First, Rest...> arrived;
  First (*const function)(First, Rest...) = [](First head, Rest... tail) {
    arrived = {head, tail...};
    return head;
  };
  NativeCall call;
  call.add_value(element_of(first), dtype_of<First>);
  (call.add_value(element_of(rest), dtype_of<Rest>), ...);
  const Element result = call.call(reinterpret_cast<void*>(function), dtype_of<First>);
  EXPECT_EQ(arrived, std::tuple(first, rest...));
  EXPECT_EQ(std::memcmp(result.data(), &first, sizeof first), 0);
}

TEST(NativeCall, NumbersArriveInRegistersAndOnTheStack) {
  if (!NativeCall::is_supported) GTEST_SKIP() << "this platform's calling convention is unknown";
  expect_arrival(int8_t{-1}, 2.0F, uint16_t{3}, 4.0, true, -5, int64_t{-6}, 7U, int16_t{-8},
                 uint8_t{9}, int8_t{-10}, 11);
  expect_arrival(1.0F, 2.0, 3.0F, 4.0, 5.0F, 6.0, 7.0F, 8.0, 9.0F, 10, 11.0F, 12.0);
}

TEST(NativeCall, AComplexNumberIsNeverSplitBetweenTheTwo) {
  if (!NativeCall::is_supported) GTEST_SKIP() << "this platform's calling convention is unknown";
  expect_arrival(Complex64(1, 2), Complex128(3, 4), 5.0, 6.0, 7.0, Complex64(8, 9), 10.0F);
  expect_arrival(Complex128(1, 2), Complex128(3, 4), Complex128(5, 6), 7.0, Complex128(8, 9), 10.0,
                 Complex64(11, 12));
}

}  // namespace
}  // namespace plait::kernel
