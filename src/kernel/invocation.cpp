#include "kernel/invocation.h"

#include <array>
#include <exception>
#include <utility>

#include "kernel/prototype.h"

namespace plait::kernel {

Invocation::Invocation(std::shared_ptr<const SharedLibrary> code, void* function,
                       std::optional<DType> result, size_t argument_count)
    : code_(std::move(code)), function_(function), result_(result) {
  arguments_.reserve(argument_count);
}

void Invocation::add_value(const Element& value, DType dtype) {
  arguments_.push_back({dtype, value});
}

void Invocation::add_pointer() { arguments_.emplace_back(); }

void Invocation::add_view(Layout layout) {
  arguments_.push_back({.view = static_cast<int>(views_.size())});
  views_.push_back(std::move(layout));
}

Outcome Invocation::run(Addresses addresses) const {
  NativeCall call;
  std::array<View, NativeCall::max_arguments> views;
  auto address = addresses.begin();
  for (const auto& [dtype, value, view] : arguments_) {
    if (dtype) {
      call.add_value(value, *dtype);
    } else if (view < 0) {
      call.add_pointer(*address++);
    } else {
      const Layout& layout = views_[view];
      views[view] = {*address++, layout.ndim(), layout.shape.data(), layout.strides.data()};
      call.add_pointer(&views[view]);
    }
  }
  // An exception's code belongs to the library, which may be unloaded before anyone looks at it.
  try {
    return {result_, call.call(function_, result_)};
  } catch (const std::exception& error) {
    return {.exception = error.what()};
  } catch (...) {
    return {.exception = "it is not a std::exception"};
  }
}

}  // namespace plait::kernel
