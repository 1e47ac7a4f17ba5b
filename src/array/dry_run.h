/// Runs array functions for the shapes and dtypes of their results alone.
///
/// A *hollow* array has no memory. It is traced as under `vmap`, so every short cut leaves it to
/// the primitives, and a primitive with a hollow operand checks nothing and gives a hollow result.
#pragma once

#include "array/array.h"
#include "array/trace.h"
#include "base/error.h"

namespace plait {

/// Raised by a function that must see the elements of a hollow array, as `nonzero` must.
struct NeedsValues : TypeError {
  using TypeError::TypeError;
};

/// Hollow arrays must not outlive it.
class DryRun {
 public:
  DryRun();
  ~DryRun();

  Array hollow(const Dims& shape, DType dtype) const;

 private:
  Level level_{Level::Kind::batch};
};

bool is_hollow(const Array& array);

/// The caller must give it a trace that makes it hollow.
Array without_memory(Layout layout, DType dtype);

}  // namespace plait
