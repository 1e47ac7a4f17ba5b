#include "kernel/signature.h"

#include <cmath>

#include "array/placement.h"
#include "array/tracing/tracing.h"
#include "base/error.h"
#include "device/devices.h"

namespace plait::kernel {
namespace {

bool is_finite(const Number& number) {
  return std::isfinite(number.real()) && std::isfinite(number.complex().imag());
}

}  // namespace

void check_outcome(std::string_view function, const Outcome& outcome) {
  if (outcome.exception) throw RuntimeError(function, " threw an exception: ", *outcome.exception);
}

const Outcome& Receipt::wait() const {
  if (end) end->synchronize();
  if (end && end->status() == Event::Status::lost) {
    throw RuntimeError(function, " was still queued when the process forked, so it runs only in ",
                       "the parent");
  }
  check_outcome(function, *outcome);
  return *outcome;
}

std::string Signature::describe_parameter(size_t index) const {
  return concat(name_, ": argument ", index + 1, " (", prototype_.parameters[index], ")");
}

void Signature::check_call(size_t argument_count) const {
  if (const size_t wanted = prototype_.parameters.size(); argument_count != wanted) {
    throw TypeError(name_, " takes ", wanted, wanted == 1 ? " argument" : " arguments", ", not ",
                    argument_count);
  }
  // With no accelerator chosen, a kernel for any device can be called, as arrays on any can be
  // used.
  if (thread_selection().device != nullptr && &current_device() != device_) {
    throw ValueError(name_, " was built for ", device().name(), ", but the current device is ",
                     current_device().name());
  }
  if (is_tracing_for_jit()) {
    throw TypeError(name_, " is a library's kernel, which jit can't record, so later calls would ",
                    "leave it out. Call it outside the function, or use an ElementwiseKernel.");
  }
}

void Signature::refuse_device(size_t index, std::string_view place) const {
  throw ValueError(describe_parameter(index), " is on ", place, ", but the kernel was built for ",
                   device().name());
}

Element Signature::to_element(size_t index, const Argument& argument) const {
  const Array* const array = std::get_if<Array>(&argument);
  if (array != nullptr && array->ndim() != 0) {
    throw TypeError(describe_parameter(index), " needs a number, not an array of shape ",
                    array->shape());
  }
  const Number number = array != nullptr ? concrete_number(*array, name_, Reading::number)
                                         : std::get<Number>(argument);
  const DType dtype = *prototype_.parameters[index].dtype;
  if (is_inexact(number.kind()) && kind_of(number.kind()) > kind_of(dtype)) {
    throw TypeError(describe_parameter(index), " needs ",
                    is_inexact(dtype) ? "a real number" : "an integer", ", not ", number);
  }
  const auto refuse = [&] {
    throw OverflowError(describe_parameter(index), " can't hold ", number);
  };
  if (is_integer(dtype) && !number.fits(dtype)) refuse();
  if (dtype == DType::boolean && number.integer() != 0 && number.integer() != 1) refuse();
  Element element{};
  number.store(element.data(), dtype);
  if (is_finite(number) && !is_finite(Number::load(element.data(), dtype))) refuse();
  return element;
}

const Array& Signature::checked_array(size_t index, const Argument& argument) const {
  const CType& type = prototype_.parameters[index];
  const Array* const array = std::get_if<Array>(&argument);
  if (array == nullptr) {
    throw TypeError(describe_parameter(index), " needs an array, not the number ",
                    std::get<Number>(argument));
  }
  if (const std::string_view place = name_of(array->device()); place != device().name()) {
    refuse_device(index, place);
  }
  if (!type.accepts(array->dtype())) {
    throw TypeError(describe_parameter(index), " needs an array of ", *type.dtype, ", not of ",
                    array->dtype());
  }
  if (!type.is_const && !array->is_writable()) {
    throw ValueError(describe_parameter(index), " is written, but the array is read-only. ",
                     "Make the pointer const if the kernel only reads it.");
  }
  if (array->is_traced()) {
    throw TypeError(describe_parameter(index), " is an array that grad or vmap is tracing, and ",
                    "they can't see into a library's kernel. Use an ElementwiseKernel, or for ",
                    "grad, plait.custom_vjp or plait.stop_gradient.");
  }
  return *array;
}

std::shared_ptr<KernelRecord> Signature::record_for(std::span<const Access> accesses) const {
  if (!Profile::is_active()) return nullptr;
  KernelRecord record{.name = name_, .shape = {}, .line = host().source_line()};
  for (const Access& access : accesses) {
    const Array& array = *access.array;
    (access.is_written ? record.bytes_written : record.bytes_read) +=
        array.size() * itemsize(array.dtype());
    if (array.size() > element_count(record.shape)) record.shape = array.shape();
  }
  return std::make_shared<KernelRecord>(std::move(record));
}

}  // namespace plait::kernel
