/// The parts of opaque operations that are plain loops, for which the loop generator writes
/// kernels.
#pragma once

#include <initializer_list>
#include <vector>

#include "backend/gpu/opaque/operand.h"
#include "plan/loop.h"

namespace plait::gpu {

/// A loop, written step by step. Each step's value is known by a number. Every operand has the
/// loop's shape, and stands still along the `reduced` axes if it takes the result of a fold.
class Formula {
 public:
  explicit Formula(Dims shape, AxisMask reduced = 0);

  int load(const Operand& operand);
  int number(int64_t value);

  /// The element of `array` that `position` picks along an axis, whose extent need not fit.
  int gather(const Operand& array, int axis, int position);

  int cast(int value, DType dtype);

  /// An element-wise operation, whose last input has the type that selects its kernel.
  int apply(const Op& operation, std::initializer_list<int> inputs);

  /// The sum along the reduced axes. That of bools is whether any is true.
  int sum(int value);

  void store(int value, const Operand& operand);

  /// The last step must be a store, and only that one may be to memory that is also loaded.
  void run(Gpu& gpu) &&;

 private:
  int add(const plan::Step& step);
  int add_access(const Operand& operand);
  DType type_of(int value) const { return loop_.steps[value].dtype; }

  Dims shape_;
  AxisMask reduced_ = 0;
  plan::Loop loop_;
  std::vector<Operand> operands_;
  std::vector<Address> buffers_;
};

/// The operation itself, or the one that stands in for it on this type.
const Op& op_for(const Op& operation, DType dtype);

/// They have one shape and type, and don't overlap.
void copy(Gpu& gpu, const Operand& to, const Operand& from);

/// A copy in C order.
Operand packed(Gpu& gpu, const Operand& operand);

void fill_with_zeros(Gpu& gpu, const Operand& operand);

}  // namespace plait::gpu
