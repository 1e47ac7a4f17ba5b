/// Runs a kernel on each matrix of a stack. Many matrices are shared between the pool's threads,
/// and a few large ones get OpenBLAS's own.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "backend/cpu/opaque.h"
#include "base/function_ref.h"

namespace plait::cpu::linalg {

/// An input matrix, where it lies.
struct Strided {
  const std::byte* data;
  int64_t row_stride, column_stride;
};

struct Problem {
  std::array<Strided, max_arity> inputs;
  std::byte* result;  ///< Its elements are consecutive.
};

/// The problems that one thread takes from a stack. They all have the same shapes.
class Problems {
 public:
  struct Stack;
  Problems(Stack& stack, bool is_caller) : stack_(stack), is_caller_(is_caller) {}

  /// Null when none is left. What it points to lasts until the next call.
  const Problem* next();

  int rows(int input = 0) const;
  int columns(int input = 0) const;
  bool is_complex() const;

 private:
  Stack& stack_;
  bool is_caller_;
  int64_t position_ = 0;
  int64_t end_ = 0;
  Problem problem_{};
};

/// The last two axes of each input are a matrix, and the others are the result's first. `weight` is
/// the kernel's time, as a multiple of that of a product of such matrices.
void for_each_problem(Elements result, std::span<const Elements> inputs, double weight,
                      FunctionRef<void(Problems&)> kernel);

/// Roughly what one thread would take for the whole stack.
double estimate_microseconds(std::span<const Elements> inputs, double weight);

}  // namespace plait::cpu::linalg
