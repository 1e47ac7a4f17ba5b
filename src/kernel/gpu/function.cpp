#include "kernel/gpu/function.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "array/evaluation/deferral.h"
#include "array/evaluation/submission.h"
#include "base/error.h"

namespace plait::kernel {
namespace {

using Form = CType::Form;

Prototype prototype_of(const std::string& name, const GpuFinding& finding,
                       const DeclaredTypes& declared) {
  Prototype prototype = reconcile(name, finding.prototype, declared);
  if (prototype.result.dtype) throw TypeError(name, " is a GPU's kernel, which has no result");
  if (std::ranges::count(prototype.parameters, Form::view, &CType::form) > 0) {
    throw TypeError(name, " is a GPU's kernel, which can't take a view. Pass a pointer and sizes.");
  }
  return prototype;
}

bool can_pass_as_it_lies(const Array& array, const CType& type, const gpu::Traits& traits) {
  const int64_t size = itemsize(array.dtype());
  const int64_t pointee = itemsize(type.dtype.value_or(array.dtype())) *
                          std::bit_ceil(static_cast<unsigned>(type.lanes));
  const int64_t alignment = std::max<int64_t>(pointee, traits.pointer_alignment);
  // Memory that another library lends may start anywhere. What is pending will get plait's own.
  const Ref<Buffer>& buffer = array.storage().node()->buffer();
  const intptr_t start = buffer ? reinterpret_cast<intptr_t>(buffer->data()) : 0;
  return is_c_contiguous(array.layout(), size) && (start + array.layout().offset) % alignment == 0;
}

/// Pads `sizes` with ones.
std::array<int64_t, 3> checked_sizes(std::string_view call, std::string_view what,
                                     const Dims& sizes, int64_t least,
                                     const std::array<int64_t, 3>& most) {
  std::array<int64_t, 3> padded{1, 1, 1};
  if (sizes.empty() || sizes.size() > std::ssize(padded)) {
    throw ValueError(call, ": ", what, " must have 1, 2 or 3 sizes, not ", sizes);
  }
  for (int axis = 0; axis < sizes.size(); ++axis) {
    padded[axis] = sizes[axis];
    if (sizes[axis] >= least && sizes[axis] <= most[axis]) continue;
    throw ValueError(call, ": ", what, " is ", sizes, ", but its size along axis ", axis,
                     " must be from ", least, " to ", most[axis]);
  }
  return padded;
}

}  // namespace

GpuFunction::GpuFunction(std::shared_ptr<GpuLibrary> library, const std::string& name,
                         const DeclaredTypes& declared)
    : library_(std::move(library)),
      finding_(library_->find(name)),
      signature_(name, prototype_of(name, finding_, declared), library_->gpu()) {
  library_->program_for(name);  // Another thread may have unloaded it while a probe was compiled.
  limits_ = finding_.kernel->limits();
}

void GpuFunction::check_call(size_t argument_count) const {
  library_->program_for(signature_.name());
  signature_.check_call(argument_count);
}

gpu::Grid GpuFunction::checked_grid(const Launch& launch) const {
  const std::string call = concat(signature_.name(), " on ", signature_.device().name());
  gpu::Grid grid{checked_sizes(call, "grid", launch.grid, 0, limits_.blocks)};
  const auto threads = checked_sizes(call, "block", launch.block, 1, limits_.threads);
  std::ranges::copy(threads, grid.threads.begin());
  if (const int64_t count = element_count(launch.block); count > limits_.block_threads) {
    throw ValueError(call, ": a block of ", launch.block, " has ", count,
                     " threads, and the most for this kernel is ", limits_.block_threads);
  }
  const int64_t pointers = std::ssize(finding_.shared);
  const int64_t least = pointers > 0 ? 1 : 0;
  const int64_t most = limits_.shared_bytes / std::max<int64_t>(pointers, 1);
  if (launch.shared_bytes < least || launch.shared_bytes > most) {
    throw ValueError(call, ": shared_mem is ", launch.shared_bytes, ", but must be from ", least,
                     " to ", most, " bytes", pointers > 0 ? ", for each __local pointer" : "");
  }
  if (library_->gpu().traits().dialect == gpu::Dialect::cuda) {
    grid.shared_bytes = launch.shared_bytes;
  }
  return grid;
}

gpu::Arguments GpuFunction::bind(std::span<const Element> values,
                                 std::span<const Address> addresses, int64_t shared_bytes) const {
  const std::vector<CType>& types = signature_.prototype().parameters;
  gpu::Arguments arguments;
  auto type = types.begin();
  auto value = values.begin();
  auto address = addresses.begin();
  for (size_t i = 0; i < types.size() + finding_.shared.size(); ++i) {
    if (std::ranges::count(finding_.shared, i) > 0) {
      arguments.add_shared(shared_bytes);
      continue;
    }
    if (type->form == Form::value) {
      arguments.add_bytes(std::span(*value++).first(itemsize(*type->dtype)));
    } else {
      arguments.add_buffer(*address->buffer, address->offset);
      ++address;
    }
    ++type;
  }
  return arguments;
}

Receipt GpuFunction::submit(std::span<const Argument> arguments, const Launch& launch,
                            std::function<void()> notify) const {
  check_call(arguments.size());
  const std::shared_ptr<gpu::Program> program = library_->program_for(signature_.name());
  const gpu::Grid grid = checked_grid(launch);
  gpu::Gpu& gpu = library_->gpu();
  std::vector<Element> values;
  Accesses accesses;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const CType& type = signature_.prototype().parameters[i];
    if (type.form == Form::value) {
      values.push_back(signature_.to_element(i, arguments[i]));
      continue;
    }
    const Array& array = signature_.checked_array(i, arguments[i]);
    accesses.push_back({&array, !type.is_const, !can_pass_as_it_lies(array, type, gpu.traits())});
  }

  const std::shared_ptr<KernelRecord> record = signature_.record_for(accesses);
  const std::shared_ptr<Stream> stream = gpu.current_stream();
  launch_on(*stream, accesses, [&](std::span<const Address> addresses) {
    if (record) record->start = Profile::now();
    gpu.launch(*finding_.kernel, grid, bind(values, addresses, launch.shared_bytes));
    gpu.keep_until_done(program);
  });

  const auto is_shared = [](const Access& access) { return access.array->storage().is_shared(); };
  const bool waits = !notify || is_eager() || std::ranges::any_of(accesses, is_shared);
  if (record) {
    Profile::record_at(stream->call_on_host([record] { Profile::finish(*record); }), record);
  }
  const SharedEvent end = waits ? stream->record() : stream->call_on_host(std::move(notify));
  library_->note_call(*stream, end);
  if (waits) end->synchronize();
  return {signature_.name(), std::make_shared<Outcome>(), waits ? nullptr : end};
}

}  // namespace plait::kernel
