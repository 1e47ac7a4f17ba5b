#include "kernel/native_function.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "array/evaluation/deferral.h"
#include "array/evaluation/profile.h"
#include "array/evaluation/submission.h"
#include "array/tracing/tracing.h"
#include "device/devices.h"

namespace plait::kernel {
namespace {

using Form = CType::Form;

void check_outcome(std::string_view function, const Outcome& outcome) {
  if (outcome.exception) throw RuntimeError(function, " threw an exception: ", *outcome.exception);
}

bool is_finite(const Number& number) {
  return std::isfinite(number.real()) && std::isfinite(number.complex().imag());
}

/// Memory that is not there yet will be plait's own, and so aligned.
bool is_aligned(const Array& array) {
  const auto base = reinterpret_cast<uintptr_t>(array.storage().node()->data());
  return (base + array.layout().offset) % itemsize(real_dtype(array.dtype())) == 0;
}

bool can_pass_as_it_lies(const Array& array, Form form) {
  const int64_t size = itemsize(array.dtype());
  const auto is_whole = [&](int64_t stride) { return stride % size == 0; };
  return is_aligned(array) && (form == Form::view ? std::ranges::all_of(array.strides(), is_whole)
                                                  : is_c_contiguous(array.layout(), size));
}

Layout in_elements(const Array& array) {
  Layout layout{array.shape(), array.strides()};
  for (int64_t& stride : layout.strides) stride /= itemsize(array.dtype());
  return layout;
}

/// Null unless a profile is running. Its shape is that of the largest array.
std::shared_ptr<KernelRecord> record_for(const std::string& name,
                                         std::span<const Access> accesses) {
  if (!Profile::is_active()) return nullptr;
  KernelRecord record{.name = name, .shape = {}, .line = host().source_line()};
  for (const Access& access : accesses) {
    const Array& array = *access.array;
    (access.is_written ? record.bytes_written : record.bytes_read) +=
        array.size() * itemsize(array.dtype());
    if (array.size() > element_count(record.shape)) record.shape = array.shape();
  }
  return std::make_shared<KernelRecord>(std::move(record));
}

Outcome run_timed(const Invocation& invocation, Addresses addresses, KernelRecord* record) {
  if (record != nullptr) record->start = Profile::now();
  Outcome outcome = invocation.run(addresses);
  if (record != nullptr) Profile::finish(*record);
  return outcome;
}

}  // namespace

const Outcome& Receipt::wait() const {
  if (end) end->synchronize();
  if (end && end->status() == Event::Status::lost) {
    throw RuntimeError(function, " was still queued when the process forked, so it runs only in ",
                       "the parent");
  }
  check_outcome(function, *outcome);
  return *outcome;
}

NativeFunction::NativeFunction(std::shared_ptr<Library> library, std::string name,
                               const DeclaredTypes& declared)
    : library_(std::move(library)), name_(std::move(name)) {
  if (!NativeCall::is_supported) {
    throw RuntimeError("plait can call a library's functions only on x86-64 and AArch64");
  }
  Finding finding = library_->find(name_);
  address_ = finding.address;
  prototype_ = reconcile(name_, std::move(finding.prototype), declared);
  if (prototype_.parameters.size() > NativeCall::max_arguments) {
    throw TypeError(name_, " has ", prototype_.parameters.size(), " parameters, and the most is ",
                    NativeCall::max_arguments);
  }
}

std::string NativeFunction::describe_parameter(size_t index) const {
  return concat(name_, ": argument ", index + 1, " (", prototype_.parameters[index], ")");
}

void NativeFunction::check_call(size_t argument_count) const {
  library_->code_for(name_);
  if (const size_t wanted = prototype_.parameters.size(); argument_count != wanted) {
    throw TypeError(name_, " takes ", wanted, wanted == 1 ? " argument" : " arguments", ", not ",
                    argument_count);
  }
  if (&current_device() != &device()) {
    throw ValueError(name_, " was built for ", device().name(), ", but the current device is ",
                     current_device().name());
  }
  if (is_tracing_for_jit()) {
    throw TypeError(name_, " is a library's kernel, which jit can't record, so later calls would ",
                    "leave it out. Call it outside the function, or use an ElementwiseKernel.");
  }
}

Element NativeFunction::to_element(size_t index, const Argument& argument) const {
  const Array* const array = std::get_if<Array>(&argument);
  if (array != nullptr && array->ndim() != 0) {
    throw TypeError(describe_parameter(index), " needs a number, not an array of shape ",
                    array->shape());
  }
  const Number number =
      array != nullptr
          ? Number::load(concrete(*array, name_, Reading::number).data(), array->dtype())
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

const Array& NativeFunction::checked_array(size_t index, const Argument& argument) const {
  const CType& type = prototype_.parameters[index];
  const Array* const array = std::get_if<Array>(&argument);
  if (array == nullptr) {
    throw TypeError(describe_parameter(index), " needs an array, not the number ",
                    std::get<Number>(argument));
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

Invocation NativeFunction::bind(std::span<const Argument> arguments, Accesses& accesses) const {
  check_call(arguments.size());
  Invocation invocation(library_->code_for(name_), address_, prototype_.result.dtype,
                        arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    const CType& type = prototype_.parameters[i];
    if (type.form == Form::value) {
      invocation.add_value(to_element(i, arguments[i]), *type.dtype);
      continue;
    }
    const Array& array = checked_array(i, arguments[i]);
    const bool is_staged = !can_pass_as_it_lies(array, type.form);
    accesses.push_back({&array, !type.is_const, is_staged});
    if (type.form == Form::pointer) {
      invocation.add_pointer();
    } else {
      invocation.add_view(is_staged ? c_layout(array.shape(), 1) : in_elements(array));
    }
  }
  return invocation;
}

Outcome NativeFunction::run(std::span<const Argument> arguments) const {
  Accesses accesses;
  const Invocation invocation = bind(arguments, accesses);
  const std::shared_ptr<KernelRecord> record = record_for(name_, accesses);
  Outcome outcome;
  run_after(*device().current_stream(), accesses,
            [&](Addresses addresses) { outcome = run_timed(invocation, addresses, record.get()); });
  if (record) Profile::record_at(nullptr, record);
  check_outcome(name_, outcome);
  return outcome;
}

Receipt NativeFunction::submit(std::span<const Argument> arguments,
                               std::function<void()> notify) const {
  Accesses accesses;
  const auto outcome = std::make_shared<Outcome>();
  Invocation bound = bind(arguments, accesses);
  const std::shared_ptr<KernelRecord> record = record_for(name_, accesses);
  const auto work = [invocation = std::move(bound), outcome, record](Addresses addresses) {
    *outcome = run_timed(invocation, addresses, record.get());
  };
  const auto work_and_notify = [work, notify = std::move(notify)](Addresses addresses) {
    work(addresses);
    notify();
  };
  const std::shared_ptr<Stream> stream = device().current_stream();
  Receipt receipt{name_, outcome};
  if (!is_eager()) receipt.end = queue_on(*stream, accesses, work_and_notify);
  if (receipt.end) {
    library_->note_call(*stream, receipt.end);
  } else {
    run_after(*stream, accesses, work);
  }
  if (record) Profile::record_at(receipt.end, record);
  return receipt;
}

}  // namespace plait::kernel
