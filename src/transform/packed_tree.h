/// Trees of packed values: arrays in any nesting of lists and maps. They let the engine's
/// transforms, which take flat lists of arrays, work on packed functions.
#pragma once

#include <span>
#include <string_view>

#include "array/abi/registration.h"
#include "base/function_ref.h"
#include "transform/function.h"

namespace plait {

/// The same lists and maps, around what `change` makes of everything else.
ffi::Any map_leaves(const ffi::Any& tree, FunctionRef<ffi::Any(const ffi::Any&)> change);

/// Numbers become scalars, which are weak if they are floats. Raises TypeError, beginning with
/// `what`, for a leaf that is not an array, a number or none.
ffi::Any with_only_arrays(const ffi::Any& tree, std::string_view what);

/// A tree without its arrays.
class Outline {
 public:
  Outline() = default;

  /// Appends the tree's arrays to `arrays`.
  Outline(const ffi::Any& tree, Arrays& arrays);

  /// Puts others in their places.
  ffi::Any filled(std::span<const Array> arrays) const;

  /// As `filled`, for what a transform returns: nothing in that is weak.
  ffi::Any result(Arrays arrays) const;

  /// The arrays of another tree, in the order of this one's, whatever the order of its maps' keys.
  /// Empty if it differs in anything but its arrays.
  std::optional<Arrays> arrays_of(const ffi::Any& tree) const;

  bool operator==(const Outline& other) const;

 private:
  ffi::Any tree_;
};

}  // namespace plait
