/// A number as Python has them, and operands, which are arrays or numbers.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <string>

#include "array/array.h"

namespace plait {

/// A bool, int, float or complex of no particular width.
class Number {
 public:
  __extension__ using Integer = __int128;

  // NOLINTBEGIN(google-explicit-constructor): numbers stand wherever operands do.
  Number(bool value) : kind_(DType::boolean), integer_(value), value_(value) {}
  Number(int value) : Number(int64_t{value}) {}
  Number(int64_t value) : Number(value, static_cast<double>(value)) {}
  Number(uint64_t value) : Number(value, static_cast<double>(value)) {}
  Number(double value) : kind_(DType::float64), value_(value) {}
  Number(std::complex<double> value) : kind_(DType::complex128), value_(value) {}
  // NOLINTEND(google-explicit-constructor)

  /// An int too wide for 64 bits, by its nearest double, which may be infinite.
  static Number huge_integer(double nearest);

  /// The element of type `dtype` at `bytes`.
  static Number load(const std::byte* bytes, DType dtype);

  /// bool, int64, float64 or complex128.
  DType kind() const { return kind_; }
  OperandType type() const { return {kind_, kind_ != DType::boolean}; }

  /// The dtype of `array(number)`. Raises OverflowError for an int too wide for 64 bits.
  DType default_dtype() const;

  Integer integer() const { return integer_; }  ///< Of a bool or an int.
  double real() const { return value_.real(); }
  std::complex<double> complex() const { return value_; }

  /// Whether this int is in the range of an integer type.
  bool fits(DType dtype) const;

  /// Writes it as an element of `dtype`, as `a[i] = number` does: OverflowError for a number that
  /// an integer type can't hold, ValueError for NaN there, TypeError for complex to real.
  void store(std::byte* bytes, DType dtype) const;

  /// A 0-d array with the stored number.
  Array to_array(DType dtype) const;

 private:
  Number(Integer exact, double nearest) : kind_(DType::int64), integer_(exact), value_(nearest) {}

  DType kind_;
  Integer integer_ = 0;
  std::complex<double> value_;
};

std::string describe(const Number& number);

/// An argument of an array function. It borrows, so it must not outlive what it was made from.
class Operand {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Operand(const Array& array) : array_(&array) {}
  Operand(const Number& number) : number_(&number) {}
  // NOLINTEND(google-explicit-constructor)

  bool is_array() const { return array_ != nullptr; }
  const Array& array() const { return *array_; }
  const Number& number() const { return *number_; }
  OperandType type() const {
    return is_array() ? OperandType{array_->dtype(), array_->is_weak()} : number_->type();
  }

 private:
  const Array* array_ = nullptr;
  const Number* number_ = nullptr;
};

}  // namespace plait
