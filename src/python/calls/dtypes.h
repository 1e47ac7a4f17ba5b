/// Translates between NumPy's dtype objects and the engine's types.
#pragma once

#include <optional>

#include "base/dtype.h"
#include "python/calls/boundary.h"
#include "python/numpy_api.h"

namespace plait::python {

/// Loads NumPy's C API. It comes before anything else in this folder.
void import_numpy();

/// NumPy's dtype object, which lives for ever.
nb::handle numpy_dtype(DType dtype);

/// A new reference to that object, or null, for the functions of NumPy's that steal one.
PyArray_Descr* new_descriptor(std::optional<DType> dtype);

/// The type with the same values as NumPy's, whatever their byte order, if plait has one.
std::optional<DType> matching_dtype(const PyArray_Descr* descriptor);

/// Parses whatever `numpy.dtype` does. Throws NotNative for a type that plait lacks.
DType to_dtype(nb::handle specification);

/// Issues NumPy's ComplexWarning.
void warn_of_lost_imaginary_part();

inline void warn_if_lossy(DType from, DType to) {
  if (is_complex(from) && !is_complex(to) && to != DType::boolean) warn_of_lost_imaginary_part();
}

}  // namespace plait::python
