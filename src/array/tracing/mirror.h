/// Views whose place varies.
///
/// `a[i]` is a view of `a`, but where `vmap` or `jit` lets `i` vary, no layout can describe it. It
/// is then a copy, which a *mirror* keeps in step: a write to either array is followed by one to
/// the other. Those writes are recorded like any others, and dropped if nothing reads them.
#pragma once

#include <functional>

#include "array/array.h"

namespace plait {

struct Mirror {
  Array whole;
  Array part;
  std::function<Array(const Array& whole)> select;
  std::function<void(const Array& whole, const Array& part)> put_back;
};

/// It lasts as long as anything else refers to the part, and the part is abstract.
void add_mirror(Mirror mirror);

/// Whether writes to a storage must be seen, because it has a mirror on this thread.
bool is_mirrored(const Storage& storage);

/// Passes on a write that was just made to `storage`.
void update_mirrors(const Storage& storage);

void drop_unused_mirrors();

}  // namespace plait
