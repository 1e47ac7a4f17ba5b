#include "array/tracing/dry_run.h"

#include <utility>

namespace plait {
namespace {

Levels dry_runs = 0;
thread_local BoundedDryRun* innermost = nullptr;

}  // namespace

DryRun::DryRun() { dry_runs |= level_.id().bit; }
DryRun::~DryRun() { dry_runs &= ~level_.id().bit; }

Array DryRun::hollow(const Dims& shape, DType dtype) const {
  check_shape(shape, itemsize(dtype));
  Array array = without_memory(c_layout(shape, itemsize(dtype)), dtype);
  set_trace(array, make_ref<Trace>(Trace::Kind::source, array, level_.id().bit));
  return array;
}

BoundedDryRun::BoundedDryRun() : outer_(std::exchange(innermost, this)) {}
BoundedDryRun::~BoundedDryRun() { innermost = outer_; }

BoundedDryRun* BoundedDryRun::current() { return dry_runs != 0 ? innermost : nullptr; }

bool BoundedDryRun::affords(int64_t size, DType dtype) {
  if (size <= max_ndim) return true;  // It may be a shape.
  int64_t& left = is_inexact(dtype) ? floats_left_ : integers_left_;
  if (size > left) return false;
  left -= size;
  return true;
}

bool is_hollow(const Array& array) { return dry_runs != 0 && (levels_of(array) & dry_runs) != 0; }

Array without_memory(Layout layout, DType dtype) {
  const int64_t bytes = layout.size() * itemsize(dtype);
  return Array(Value{Node::placeholder(bytes), std::move(layout), dtype});
}

}  // namespace plait
