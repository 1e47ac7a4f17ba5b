/// The array functions of the C ABI, and the methods by which arrays take part in it.
#include <cstring>

#include "array/abi/dlpack.h"
#include "array/abi/registration.h"
#include "array/creation.h"
#include "array/placement.h"
#include "array/tracing/tracing.h"
#include "ffi/builtin.h"
#include "ffi/locking.h"

namespace plait {
namespace {

const Array& expect_array(const PlaitValue* value) {
  const Array* const array = array_in(ffi::AnyView(*value));
  if (array == nullptr) ffi::throw_error(plait_conversion_error("Array", value));
  return *array;
}

std::string describe_array(const Array& array) {
  return concat(takes_writes(array) ? "" : "read-only ", "Array[", array.dtype(), "] of shape ",
                array.shape(),
                array.device() != nullptr ? concat(" on ", name_of(array.device())) : "");
}

ffi::Any number_in(const Array& array) {
  if (array.ndim() > 0 || is_complex(array.dtype())) return {};
  const Reading reading = is_floating(array.dtype()) ? Reading::number : Reading::decision;
  const Array readable = concrete(array, "passing an array for a number", reading);
  const Number number = Number::load(readable.data(), array.dtype());
  switch (kind_of(array.dtype())) {
    case Kind::boolean: return number.integer() != 0;
    case Kind::unsigned_integer: return static_cast<uint64_t>(number.integer());
    case Kind::signed_integer: return static_cast<int64_t>(number.integer());
    default: return number.real();
  }
}

[[maybe_unused]] const bool registered = [] {
  ffi::add_builtin_method(PLAIT_TYPE_ARRAY, "__describe__", describe_array);
  ffi::add_builtin_method(PLAIT_TYPE_ARRAY, "__number__", number_in);
  return true;
}();

/// It is read from the array's node, which another thread may be replacing.
PlaitDLDevice device_of(const Array& array) {
  const Device* device = nullptr;
  if (accelerators_in_use) ffi::run_with_lock([&] { device = array.device(); });
  return to_dlpack(device);
}

template <class Work>
PlaitError* in_engine(Work work) {
  return ffi::capture_error([&] { ffi::run_with_lock(work); });
}

}  // namespace

extern "C" {

PlaitError* plait_array_info(const PlaitValue* array, PlaitArrayInfo* result) {
  return ffi::capture_error([&] {
    const Array& held = expect_array(array);
    *result = {.dtype = to_dlpack(held.dtype()),
               .device = device_of(held),
               .ndim = held.ndim(),
               .shape = held.shape().data(),
               .strides = held.strides().data()};
  });
}

PlaitError* plait_array_new(PlaitDLDataType dtype, const int64_t* shape, int32_t ndim,
                            const void* data, PlaitValue* result) {
  return in_engine([&] {
    if (ndim < 0 || ndim > max_ndim) {
      throw ValueError("an array must have 0 to ", max_ndim, " axes, not ", ndim);
    }
    const auto type = ffi::AnyView(ffi::DType(dtype)).as<DType>();
    const Dims lengths(std::span(shape, static_cast<size_t>(ndim)));
    check_allocation(lengths, type);
    const Array array = Array::allocated(c_layout(lengths, itemsize(type)), type);
    if (data != nullptr && array.size() > 0) {
      std::memcpy(array.data(), data, array.size() * itemsize(type));
    }
    *result = ffi::Any(array).detach();
  });
}

PlaitError* plait_array_from_dlpack(PlaitDLManagedTensorVersioned* tensor, PlaitValue* result) {
  ManagedTensor loan(tensor);
  return in_engine([&] { *result = ffi::Any(from_dlpack(std::move(loan))).detach(); });
}

PlaitError* plait_array_to_dlpack(const PlaitValue* array, uint32_t flags,
                                  PlaitDLManagedTensorVersioned** result) {
  return in_engine([&] {
    const Array& held = expect_array(array);
    if ((flags & PLAIT_WRITABLE) != 0 && !takes_writes(held)) {
      throw ValueError("cannot write to a ", describe_array(held));
    }
    if (held.device() != nullptr) {
      throw ValueError("C and C++ can borrow only main memory, not that of a ",
                       describe_array(held), ". Use to_device('cpu') first.");
    }
    refuse_if_traced(held, "lending the elements to C or C++");
    *result = to_dlpack(held).release();
  });
}

}  // extern "C"
}  // namespace plait
