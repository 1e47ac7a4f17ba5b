/// Calls a C function whose prototype is known only at run time.
///
/// On x86-64 and AArch64, integers and floats fill separate registers, in order, and the rest go on
/// the stack in words. So one function type with enough of each can stand for any prototype.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/dtype.h"

namespace plait::kernel {

/// One number of any dtype, from its first byte on.
using Element = std::array<std::byte, max_itemsize>;

class NativeCall {
 public:
  static constexpr int max_arguments = 64;

#if defined(__x86_64__) || (defined(__aarch64__) && !defined(__AARCH64EB__) && !defined(__APPLE__))
  static constexpr bool is_supported = true;
#else
  static constexpr bool is_supported = false;
#endif

  void add_pointer(const void* pointer);
  void add_value(const Element& value, DType dtype);

  /// `result` is nothing for `void`.
  Element call(void* function, std::optional<DType> result) const;

 private:
#if defined(__x86_64__)
  static constexpr bool is_x86 = true;
#else
  static constexpr bool is_x86 = false;
#endif
  static constexpr int integer_registers = is_x86 ? 6 : 8;
  static constexpr int float_registers = 8;
  static constexpr int stack_words = 2 * max_arguments;

  void add_integer(uint64_t word);

  template <class Result>
  Result call_for(void* function) const;

  std::array<uint64_t, integer_registers> integers_{};
  std::array<double, float_registers> floats_{};
  std::array<uint64_t, stack_words> stack_{};
  int integer_count_ = 0;
  int float_count_ = 0;
  int stack_count_ = 0;
};

}  // namespace plait::kernel
