/// What the routines on LAPACK share: their checks and types, and the packing of their factors.
#pragma once

#include <initializer_list>
#include <string_view>

#include "array/routine.h"
#include "backend/cpu/linalg/kernels.h"

namespace plait::linalg {

using cpu::linalg::Problems;
using cpu::linalg::Vectors;

/// A routine whose inputs are stacks of matrices, with one shape of stack.
class MatrixRoutine : public Routine {
 public:
  /// See `cpu::linalg::for_each_problem` for `weight`.
  MatrixRoutine(std::string_view name, int arity, Errors errors, double weight)
      : Routine(name, arity, errors), weight_(weight) {}

  void run(cpu::Elements result, std::span<const cpu::Elements> inputs, AxisMask axes) const final;
  double microseconds(cpu::Elements result, std::span<const cpu::Elements> inputs) const final;

 protected:
  /// Runs the routine, for a result with the shape `each` for each matrix.
  Array call(std::initializer_list<Array> inputs, const Dims& each, DType dtype) const;

 private:
  virtual void kernel(Problems& problems) const = 0;

  double weight_;
};

/// Hands out the factors that a routine has packed along its last axis, as views.
class Unpacker {
 public:
  explicit Unpacker(Array packed) : packed_(std::move(packed)) {}

  Array next(const Dims& each);

 private:
  Array packed_;
  int64_t position_ = 0;
};

/// The factors' tangents, packed as `like` is.
Array pack(std::initializer_list<Array> factors, const Array& like);

/// Both raise LinAlgError, naming `name`.
void check_matrices(std::string_view name, const Array& a);
void check_square(std::string_view name, const Array& a);

/// The types of one call.
class Precision {
 public:
  /// Raises TypeError for float16.
  Precision(std::string_view name, std::initializer_list<DType> inputs);

  /// An input, as LAPACK takes it.
  Array widen(const Array& input) const;

  /// A routine's whole result, as the user gets it.
  Array narrow(Array result) const;

  /// A factor in memory of its own. A real factor stays real, and a complex one complex.
  Array factor(const Array& view) const;

 private:
  DType result_ = DType::float32;
};

}  // namespace plait::linalg
