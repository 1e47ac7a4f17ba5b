#define PLAIT_DEFINE_NUMPY_API

#include "python/calls/dtypes.h"

#include <array>

namespace plait::python {
namespace {

constexpr std::array<int, dtype_count> type_numbers{
    NPY_BOOL,  NPY_INT8,   NPY_UINT8,   NPY_INT16,   NPY_UINT16,  NPY_INT32,     NPY_UINT32,
    NPY_INT64, NPY_UINT64, NPY_FLOAT16, NPY_FLOAT32, NPY_FLOAT64, NPY_COMPLEX64, NPY_COMPLEX128};

std::array<PyArray_Descr*, dtype_count> descriptors;

/// Several of NumPy's numbers may mean one type, as `long` and `long long` do.
std::array<std::optional<DType>, NPY_NTYPES_LEGACY> dtypes_by_number;

}  // namespace

void import_numpy() {
  checked(PyArray_ImportNumPyAPI());
  for (int index = 0; index < dtype_count; ++index) {
    descriptors[index] = PyArray_DescrFromType(type_numbers[index]);
    for (int number = 0; number < NPY_NTYPES_LEGACY; ++number) {
      if (PyTypeNum_ISNUMBER(number) && PyArray_EquivTypenums(number, type_numbers[index])) {
        dtypes_by_number[number] = static_cast<DType>(index);
      }
    }
  }
}

nb::handle numpy_dtype(DType dtype) {
  return reinterpret_cast<PyObject*>(descriptors[index_of(dtype)]);
}

PyArray_Descr* new_descriptor(std::optional<DType> dtype) {
  return dtype ? reinterpret_cast<PyArray_Descr*>(numpy_dtype(*dtype).inc_ref().ptr()) : nullptr;
}

std::optional<DType> matching_dtype(const PyArray_Descr* descriptor) {
  const int number = descriptor->type_num;
  return number >= 0 && number < NPY_NTYPES_LEGACY ? dtypes_by_number[number] : std::nullopt;
}

DType to_dtype(nb::handle specification) {
  PyArray_Descr* descriptor = nullptr;
  if (PyArray_DescrConverter(specification.ptr(), &descriptor) == NPY_FAIL) throw_python_error();
  const nb::object holder = nb::steal(reinterpret_cast<PyObject*>(descriptor));
  const std::optional<DType> dtype = matching_dtype(descriptor);
  if (!dtype || !PyArray_ISNBO(descriptor->byteorder)) {
    throw NotNative("plait has no ", repr_of(holder));
  }
  return *dtype;
}

void warn_of_lost_imaginary_part() {
  checked(PyErr_WarnEx(import_from("numpy.exceptions", "ComplexWarning").ptr(),
                       "Casting complex values to real discards the imaginary part", 1));
}

}  // namespace plait::python
