/// What code outside the transforms needs to know about them.
///
/// While a transform runs a function, the arrays that depend on its inputs are *traced*: each
/// primitive on them is recorded. Code that reads elements by itself would hide a step from the
/// record, so `Array::data` and `Export` refuse a traced array. A short cut must first ask
/// `Array::is_traced`, and otherwise compose the same result from primitives.
#pragma once

#include <cstdint>
#include <string_view>

#include "array/array.h"
#include "array/number.h"

namespace plait {

/// What becomes of elements that leave the engine.
enum class Reading : uint8_t {
  /// They steer the program or are shown, as by `bool`, `int` and `format`. No derivative is lost.
  decision,
  /// They may come back into the computation, as by `float`, `item` or NumPy.
  number,
};

/// An untraced handle on the elements, from which `call` may learn their values. Raises TypeError,
/// with the user's line and a remedy, if that would drop a derivative, or freeze a value that
/// `vmap` or `jit` must let vary.
Array untraced(const Array& array, std::string_view call, Reading reading);

/// As `untraced`, and in main memory: the elements of an accelerator's array are copied.
Array concrete(const Array& array, std::string_view call, Reading reading);

/// The first element of what `concrete` gives.
Number concrete_number(const Array& array, std::string_view call, Reading reading);

/// Raises TypeError if the array is traced at all.
void refuse_if_traced(const Array& array, std::string_view call);

/// Makes a new array count as older than every transform, so that `jit` reads it afresh on each
/// call and doesn't take it for a constant. It is for state that is created on first use.
void persist(const Array& array);

/// Whether `vmap` or `jit` lets the elements vary, so that they can't be read at all.
bool is_abstract(const Array& array);

/// Whether it depends on the inputs of a derivative that is being taken.
bool is_differentiated(const Array& array);

/// The same values, as constants for every derivative.
Array without_derivatives(const Array& array);

/// Whether this thread is tracing a function for `jit`.
bool is_tracing_for_jit();

/// Whether any transform is running a function on this thread.
bool is_transforming();

}  // namespace plait
