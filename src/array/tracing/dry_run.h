/// Runs array functions for the shapes and dtypes of their results alone.
///
/// A *hollow* array has no memory. It is traced as under `vmap`, so every short cut leaves it to
/// the primitives, and a primitive with a hollow operand checks nothing and gives a hollow result.
#pragma once

#include "array/array.h"
#include "array/tracing/trace.h"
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

/// A dry run that also bounds the real work of its thread, which a few constants could otherwise
/// make as large as they like. While it lives, new arrays that are large are hollow.
class BoundedDryRun : public DryRun {
 public:
  BoundedDryRun();
  ~BoundedDryRun();

  /// The innermost of this thread, or null.
  static BoundedDryRun* current();

  /// Whether so many elements may be real. Unless they are few, they are taken from a budget.
  bool affords(int64_t size, DType dtype);

 private:
  static constexpr int64_t budget = 1 << 18;

  BoundedDryRun* outer_;
  // Masks and counts decide shapes, so weights must not use up their share.
  int64_t floats_left_ = budget;
  int64_t integers_left_ = budget;
};

/// Whether a bounded dry run is under way that can't afford a new array.
inline bool is_spared(const Layout& layout, DType dtype) {
  BoundedDryRun* const dry_run = Storage::any_traced ? BoundedDryRun::current() : nullptr;
  return dry_run != nullptr && !dry_run->affords(layout.size(), dtype);
}

bool is_hollow(const Array& array);

/// The caller must give it a trace that makes it hollow.
Array without_memory(Layout layout, DType dtype);

}  // namespace plait
