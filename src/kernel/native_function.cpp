#include "kernel/native_function.h"

#include <algorithm>
#include <utility>

#include "array/evaluation/deferral.h"
#include "array/evaluation/profile.h"
#include "array/evaluation/submission.h"

namespace plait::kernel {
namespace {

using Form = CType::Form;

Prototype prototype_of(const std::string& name, const Finding& finding,
                       const DeclaredTypes& declared) {
  if (!NativeCall::is_supported) {
    throw RuntimeError("plait can call a library's functions only on x86-64 and AArch64");
  }
  Prototype prototype = reconcile(name, finding.prototype, declared);
  if (prototype.parameters.size() > NativeCall::max_arguments) {
    throw TypeError(name, " has ", prototype.parameters.size(), " parameters, and the most is ",
                    NativeCall::max_arguments);
  }
  return prototype;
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

Outcome run_timed(const Invocation& invocation, Addresses addresses, KernelRecord* record) {
  if (record != nullptr) record->start = Profile::now();
  Outcome outcome = invocation.run(addresses);
  if (record != nullptr) Profile::finish(*record);
  return outcome;
}

}  // namespace

NativeFunction::NativeFunction(std::shared_ptr<Library> library, const std::string& name,
                               const DeclaredTypes& declared)
    : library_(std::move(library)),
      finding_(library_->find(name)),
      signature_(name, prototype_of(name, finding_, declared), library_->device()) {}

void NativeFunction::check_call(size_t argument_count) const {
  library_->code_for(signature_.name());
  signature_.check_call(argument_count);
}

Invocation NativeFunction::bind(std::span<const Argument> arguments, Accesses& accesses) const {
  check_call(arguments.size());
  Invocation invocation(library_->code_for(signature_.name()), finding_.address,
                        signature_.prototype().result.dtype, arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    const CType& type = signature_.prototype().parameters[i];
    if (type.form == Form::value) {
      invocation.add_value(signature_.to_element(i, arguments[i]), *type.dtype);
      continue;
    }
    const Array& array = signature_.checked_array(i, arguments[i]);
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
  const std::shared_ptr<KernelRecord> record = signature_.record_for(accesses);
  Outcome outcome;
  run_after(*library_->device().current_stream(), accesses,
            [&](Addresses addresses) { outcome = run_timed(invocation, addresses, record.get()); });
  if (record) Profile::record_at(nullptr, record);
  check_outcome(signature_.name(), outcome);
  return outcome;
}

Receipt NativeFunction::submit(std::span<const Argument> arguments,
                               std::function<void()> notify) const {
  Accesses accesses;
  const auto outcome = std::make_shared<Outcome>();
  Invocation bound = bind(arguments, accesses);
  const std::shared_ptr<KernelRecord> record = signature_.record_for(accesses);
  const auto work = [invocation = std::move(bound), outcome, record](Addresses addresses) {
    *outcome = run_timed(invocation, addresses, record.get());
  };
  const auto work_and_notify = [work, notify = std::move(notify)](Addresses addresses) {
    work(addresses);
    notify();
  };
  const std::shared_ptr<Stream> stream = library_->device().current_stream();
  Receipt receipt{signature_.name(), outcome};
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
