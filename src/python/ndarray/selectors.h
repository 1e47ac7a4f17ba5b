/// Translates what stands between the brackets of a subscript.
#pragma once

#include <span>
#include <vector>

#include "array/indexing/indexing.h"
#include "array/indexing/picks.h"
#include "python/calls/boundary.h"

namespace plait::python {

using Keys = std::span<PyObject* const>;

/// What stood between the commas. It borrows `key`, the variable as well as the object.
inline Keys split_key(PyObject* const& key) {
  if (!PyTuple_Check(key)) return {&key, 1};
  return {&PyTuple_GET_ITEM(key, 0), static_cast<size_t>(PyTuple_GET_SIZE(key))};
}

/// Returns false if the keys are not all basic.
bool to_basic_items(Keys keys, IndexItems& items);

std::vector<Selector> to_selectors(Keys keys);

}  // namespace plait::python
