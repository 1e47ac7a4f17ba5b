#include "array/dry_run.h"

namespace plait {
namespace {

Levels dry_runs = 0;

}  // namespace

DryRun::DryRun() { dry_runs |= level_.id().bit; }
DryRun::~DryRun() { dry_runs &= ~level_.id().bit; }

Array DryRun::hollow(const Dims& shape, DType dtype) const {
  check_shape(shape, itemsize(dtype));
  Array array = without_memory(c_layout(shape, itemsize(dtype)), dtype);
  set_trace(array, make_ref<Trace>(Trace::Kind::source, array, level_.id().bit));
  return array;
}

bool is_hollow(const Array& array) { return dry_runs != 0 && (levels_of(array) & dry_runs) != 0; }

Array without_memory(Layout layout, DType dtype) {
  const int64_t bytes = layout.size() * itemsize(dtype);
  return Array(Value{Node::placeholder(bytes), std::move(layout), dtype});
}

}  // namespace plait
