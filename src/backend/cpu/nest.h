/// Walks three strided operands of one shape, a matrix at a time and on several threads. The
/// kernels that move or scan elements share it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "base/function_ref.h"
#include "base/layout.h"

namespace plait::cpu {

/// A place in an operand's memory, and the bytes from there to the next element.
struct Cursor {
  std::byte* place;
  int64_t stride;

  std::byte* at(int64_t index) const { return place + index * stride; }
};

/// Elements need no alignment.
template <class T>
T load_element(const std::byte* place) {
  T value;
  std::memcpy(&value, place, sizeof value);
  return value;
}

template <class T>
void store_element(std::byte* place, const T& value) {
  std::memcpy(place, &value, sizeof value);
}

/// The `count` positions from `begin` along one axis.
inline Layout run_along(Layout layout, int axis, int64_t begin, int64_t count) {
  layout.offset += begin * layout.strides[axis];
  layout.shape[axis] = count;
  return layout;
}

inline constexpr int nest_operands = 3;

struct NestAxis {
  int64_t extent = 1;
  std::array<int64_t, nest_operands> strides = {};
  int64_t written_stride = 0;
  bool is_sequential = false;
};

/// The two innermost axes of a nest, at one place along the others.
struct Sheet {
  std::array<std::byte*, nest_operands> origins;
  NestAxis rows, columns;

  Cursor row(int operand, int64_t index) const {
    return {origins[operand] + index * rows.strides[operand], columns.strides[operand]};
  }
  Cursor column(int operand, int64_t index) const {
    return {origins[operand] + index * columns.strides[operand], rows.strides[operand]};
  }
};

struct NestOperand {
  std::byte* base;
  const Layout& layout;
};

struct Nest {
  std::array<NestOperand, nest_operands> operands;  ///< The first gives the shape.

  /// What the kernel writes to, whose strides choose the order of the loops.
  const Layout& written;

  /// One thread goes along these axes, from start to end.
  AxisMask sequential = 0;
  bool may_use_threads = true;

  /// How many elements the kernel reads for each of the nest's.
  int64_t weight = 1;
};

/// Calls `kernel` on sheets that cover the nest once. It polls for interrupts if that takes long.
void for_each_sheet(const Nest& nest, FunctionRef<void(Sheet)> kernel);

}  // namespace plait::cpu
