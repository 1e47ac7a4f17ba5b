#include "kernel/native_call.h"

#include <bit>
#include <utility>

namespace plait::kernel {
namespace {

using Words = std::array<uint64_t, 2>;

/// Both conventions return this in their first two floating-point registers.
struct TwoFloats {
  double first;
  double second;
};

template <class T, size_t>
using Repeated = T;

template <class Result, size_t... integer, size_t... real, size_t... word>
Result spread(void* function, const uint64_t* integers, const double* floats, const uint64_t* stack,
              std::index_sequence<integer...>, std::index_sequence<real...>,
              std::index_sequence<word...>) {
  using Function = Result (*)(Repeated<uint64_t, integer>..., Repeated<double, real>...,
                              Repeated<uint64_t, word>...);
  return reinterpret_cast<Function>(function)(integers[integer]..., floats[real]...,
                                              stack[word]...);
}

uint64_t extended(uint64_t word, DType dtype) {
  const auto spare_bits = static_cast<int>(64 - 8 * itemsize(dtype));
  word <<= spare_bits;
  return kind_of(dtype) == Kind::signed_integer ? static_cast<int64_t>(word) >> spare_bits
                                                : word >> spare_bits;
}

}  // namespace

void NativeCall::add_integer(uint64_t word) {
  (integer_count_ < integer_registers ? integers_[integer_count_++] : stack_[stack_count_++]) =
      word;
}

void NativeCall::add_pointer(const void* pointer) {
  add_integer(reinterpret_cast<uintptr_t>(pointer));
}

void NativeCall::add_value(const Element& value, DType dtype) {
  const auto words = std::bit_cast<Words>(value);
  if (!is_inexact(dtype)) return add_integer(extended(words[0], dtype));

  // x86-64 passes a number as its words. AArch64 gives each part of a complex number a register.
  const int word_count = dtype == DType::complex128 ? 2 : 1;
  const bool is_split = !is_x86 && dtype == DType::complex64;
  const Words parts = is_split ? Words{words[0], words[0] >> 32} : words;
  const int part_count = is_split ? 2 : word_count;
  if (float_count_ + part_count <= float_registers) {
    for (int i = 0; i < part_count; ++i) floats_[float_count_++] = std::bit_cast<double>(parts[i]);
    return;
  }
  for (int i = 0; i < word_count; ++i) stack_[stack_count_++] = words[i];
  if (!is_x86) float_count_ = float_registers;  // Later floats don't go back to a register.
}

template <class Result>
Result NativeCall::call_for(void* function) const {
  return spread<Result>(function, integers_.data(), floats_.data(), stack_.data(),
                        std::make_index_sequence<integer_registers>(),
                        std::make_index_sequence<float_registers>(),
                        std::make_index_sequence<stack_words>());
}

Element NativeCall::call(void* function, std::optional<DType> result) const {
  if (!result || !is_inexact(*result)) {
    return std::bit_cast<Element>(Words{call_for<uint64_t>(function), 0});
  }
  auto words = std::bit_cast<Words>(call_for<TwoFloats>(function));
  if (!is_x86 && result == DType::complex64) words[0] = (words[0] & UINT32_MAX) | words[1] << 32;
  return std::bit_cast<Element>(words);
}

}  // namespace plait::kernel
