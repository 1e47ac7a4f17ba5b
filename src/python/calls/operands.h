/// Turns Python objects into the arrays and numbers that the engine works on, and elements back
/// into Python's numbers.
#pragma once

#include <optional>

#include "array/array.h"
#include "array/number.h"
#include "python/ndarray/array_object.h"

namespace plait::python {

/// Only these exact types are weak. NumPy's float64 derives from `float`, and is not.
inline bool is_python_number(nb::handle object) {
  PyObject* pointer = object.ptr();
  return PyFloat_CheckExact(pointer) || PyLong_CheckExact(pointer) || PyBool_Check(pointer) ||
         PyComplex_CheckExact(pointer);
}

Number to_number(nb::handle python_number);

/// The bool, int, float or complex with the value of the element at `bytes`.
nb::object element_to_python(const std::byte* bytes, DType dtype);

/// A scalar with the value of one of NumPy's, if plait has its type.
std::optional<Array> from_numpy_scalar(nb::handle scalar);

/// As `asarray`, sharing where it can. Numbers and sequences are parsed as `dtype`, but what
/// already has a type keeps it. Throws NotNative for data that plait has no type for.
Array to_array(nb::handle object, std::optional<DType> dtype = {});

/// Whether it is another library's array, such as a masked array or a table, that NumPy's functions
/// would defer to.
bool overrides_numpy(nb::handle object);

/// An argument as an array. One of plait's is borrowed, so the object must outlive this.
class ArrayArgument {
 public:
  explicit ArrayArgument(nb::handle object) {
    array_ = is_array(object) ? &array_of(object) : convert(object);
  }
  ArrayArgument(const ArrayArgument&) = delete;
  ArrayArgument& operator=(const ArrayArgument&) = delete;

  operator const Array&() const { return *array_; }  // NOLINT(google-explicit-constructor)

 private:
  const Array* convert(nb::handle object);

  const Array* array_;
  std::optional<Array> converted_;
};

/// As `ArrayArgument`, but a Python number stays a number.
class OperandArgument {
 public:
  explicit OperandArgument(nb::handle object)
      : operand_(is_exact_array(object) ? Operand(array_of(object)) : convert(object)) {}

  /// A value to be written to an array of type `target`.
  OperandArgument(nb::handle object, DType target);
  OperandArgument(const OperandArgument&) = delete;
  OperandArgument& operator=(const OperandArgument&) = delete;

  operator Operand() const { return operand_; }  // NOLINT(google-explicit-constructor)

 private:
  Operand convert(nb::handle object);

  std::optional<Number> number_;
  std::optional<Array> converted_;
  Operand operand_;
};

/// An argument `where=`. It is null if that selects everything.
class MaskArgument {
 public:
  explicit MaskArgument(nb::handle object) {
    if (!object.is(Py_True)) mask_ = to_array(object, DType::boolean);
  }

  const Array* get() const { return mask_ ? &*mask_ : nullptr; }

 private:
  std::optional<Array> mask_;
};

/// An argument `out=`: None, or an array of plait's or NumPy's, which may be in a tuple.
class Output {
 public:
  explicit Output(nb::handle object) {
    if (!object.is_none()) take(object);
  }
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;

  const Array* get() const { return array_; }

  /// Calls `make`, and returns the object that the user gave or else a new one.
  template <class Make>
  nb::object result_of(Make&& make) const {
    if (array_ == nullptr) return new_array(make);
    make();
    return nb::borrow(object_);
  }

 private:
  void take(nb::handle object);

  nb::handle object_;
  const Array* array_ = nullptr;
  std::optional<Array> converted_;
};

}  // namespace plait::python
