#include "backend/cuda/module.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <set>

#include "base/error.h"
#include "base/small_vector.h"

namespace plait::cuda {
namespace {

// These are the same on every card since Kepler.
constexpr std::array<int64_t, 3> max_blocks = {0x7fff'ffff, 65'535, 65'535};
constexpr std::array<int64_t, 3> max_threads = {1024, 1024, 64};

/// A launch with more has to allocate.
constexpr int usual_arguments = 32;

std::vector<size_t> parameter_sizes_of(FunctionHandle function) {
  std::vector<size_t> sizes;
  size_t offset = 0;
  size_t size = 0;
  while (api().parameter->succeeds_unless(Status::invalid_value, function, sizes.size(), &offset,
                                          &size)) {
    sizes.push_back(size);
  }
  return sizes;
}

int attribute_of(FunctionHandle function, FunctionAttribute attribute) {
  int value = 0;
  api().function_attribute(&value, attribute, function);
  return value;
}

/// A cubin has a section for each function, and PTX declares each kernel.
std::set<std::string> likely_names_in(std::string_view code) {
  std::set<std::string> names;
  for (const std::string_view mark : {".text.", ".entry "}) {
    for (size_t at = code.find(mark); at != std::string_view::npos; at = code.find(mark, at + 1)) {
      const std::string_view rest = code.substr(at + mark.size());
      const auto is_in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
      names.emplace(rest.begin(), std::ranges::find_if_not(rest, is_in_name));
    }
  }
  names.erase("");
  return names;
}

}  // namespace

Kernel::Kernel(Card card, FunctionHandle function)
    : function_(function),
      limits_{.blocks = max_blocks,
              .threads = max_threads,
              .block_threads = attribute_of(function, FunctionAttribute::block_threads),
              .shared_bytes = attribute_of(card, CardAttribute::most_shared_bytes) -
                              attribute_of(function, FunctionAttribute::static_shared_bytes)},
      granted_shared_bytes_(attribute_of(function, FunctionAttribute::dynamic_shared_bytes)) {
  if (api().parameter) parameter_sizes_ = parameter_sizes_of(function);
}

/// The driver reads as many bytes as each parameter has, whatever lies there.
void Kernel::check(const gpu::Arguments& arguments) const {
  if (!parameter_sizes_) return;
  const std::vector<size_t>& sizes = *parameter_sizes_;
  const std::span items = arguments.items();
  if (items.size() != sizes.size()) {
    throw ValueError("the kernel takes ", sizes.size(), " arguments, not ", items.size());
  }
  for (size_t i = 0; i < sizes.size(); ++i) {
    PLAIT_INVARIANT(!items[i].is_shared);
    const size_t size = items[i].buffer != nullptr ? sizeof(DevicePointer) : items[i].size;
    if (size != sizes[i]) {
      throw ValueError("parameter ", i, " of the kernel has ", sizes[i], " bytes, not ", size);
    }
  }
}

void Kernel::launch(StreamHandle stream, const gpu::Grid& grid,
                    const gpu::Arguments& arguments) const {
  check(arguments);
  const std::span items = arguments.items();
  SmallVector<std::byte*, usual_arguments> pointers(items.size());
  SmallVector<void*, usual_arguments> places(items.size());
  for (size_t i = 0; i < items.size(); ++i) {
    if (items[i].buffer != nullptr) {
      pointers[i] = items[i].buffer->data() + items[i].start;
      places[i] = &pointers[i];
    } else {
      places[i] = const_cast<std::byte*>(arguments.bytes() + items[i].start);
    }
  }
  const auto& [blocks, threads, shared_bytes] = grid;
  // The driver checks a grid, but only after its sizes have been cut to 32 bits.
  PLAIT_INVARIANT(std::ranges::max(blocks) <= max_blocks[0]);
  if (shared_bytes > granted_shared_bytes_) {
    api().set_function_attribute(function_, FunctionAttribute::dynamic_shared_bytes,
                                 limits_.shared_bytes);
    granted_shared_bytes_ = limits_.shared_bytes;
  }
  api().launch(function_, blocks[0], blocks[1], blocks[2], threads[0], threads[1], threads[2],
               shared_bytes, stream, places.data(), nullptr);
}

Module::Module(Card card, ContextHandle context, const std::string& code)
    : card_(card), context_(context), code_(api().functions ? "" : code) {
  const Within within(context_);
  api().load_module(&handle_, code.c_str());
}

Module::~Module() { release(context_, api().unload_module, handle_); }

std::unique_ptr<gpu::Kernel> Module::kernel(const std::string& name) const {
  const Within within(context_);
  FunctionHandle function = nullptr;
  if (!api().function.succeeds_unless(Status::not_found, &function, handle_, name.c_str())) {
    return nullptr;
  }
  return std::make_unique<Kernel>(card_, function);
}

std::vector<std::string> Module::kernel_names() const {
  std::vector<std::string> names;
  if (!api().functions) {
    for (const std::string& name : likely_names_in(code_)) {
      if (kernel(name)) names.push_back(name);
    }
    return names;
  }
  const Within within(context_);
  unsigned count = 0;
  (*api().function_count)(&count, handle_);
  std::vector<FunctionHandle> functions(count);
  if (count > 0) (*api().functions)(functions.data(), count, handle_);
  for (FunctionHandle function : functions) {
    const char* name = nullptr;
    (*api().function_name)(&name, function);
    names.emplace_back(name);
  }
  return names;
}

}  // namespace plait::cuda
