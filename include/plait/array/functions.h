/// Reductions, views, joins, selections and sorts, with NumPy's names and arguments.
#pragma once

#include <plait/array/array.h>

namespace plait::inline api {

using Arrays = std::vector<Array>;

/// Computes the arrays now, and together. Only timing ever needs it.
inline void eval(const Arrays& arrays) { detail::call<"array.eval">(arrays); }
template <std::derived_from<Array>... Each>
void eval(const Each&... arrays) {
  eval(Arrays{arrays...});
}

/// The loops that `eval` would run.
inline std::string explain(const Arrays& arrays) {
  return detail::call<"array.explain">(arrays).as<std::string>();
}
template <std::derived_from<Array>... Each>
std::string explain(const Each&... arrays) {
  return explain(Arrays{arrays...});
}

// Reductions. Without an axis they cover the whole array.

#define PLAIT_REDUCTION(name)                                                       \
  inline Array name(const Array& x, const Axes& axis = {}, bool keepdims = false) { \
    return detail::call<"op." #name>(x, axis, keepdims);                            \
  }
PLAIT_REDUCTION(sum)
PLAIT_REDUCTION(prod)
PLAIT_REDUCTION(mean)
PLAIT_REDUCTION(min)
PLAIT_REDUCTION(max)
PLAIT_REDUCTION(argmin)
PLAIT_REDUCTION(argmax)
PLAIT_REDUCTION(any)
PLAIT_REDUCTION(all)
#undef PLAIT_REDUCTION

inline Array var(const Array& x, const Axes& axis = {}, bool keepdims = false, double ddof = 0) {
  return detail::call<"op.var">(x, axis, keepdims, ddof);
}
/// NumPy's `std`, a name that C++ has taken.
inline Array stddev(const Array& x, const Axes& axis = {}, bool keepdims = false, double ddof = 0) {
  return detail::call<"op.std">(x, axis, keepdims, ddof);
}
inline Array cumsum(const Array& x, MaybeAxis axis = none) {
  return detail::call<"op.cumsum">(x, axis);
}
inline Array cumprod(const Array& x, MaybeAxis axis = none) {
  return detail::call<"op.cumprod">(x, axis);
}

// Views, wherever NumPy gives them

inline Array reshape(const Array& x, const Shape& shape) { return x.reshape(shape); }
inline Array ravel(const Array& x) { return x.ravel(); }
inline Array flatten(const Array& x) { return detail::call<"op.flatten">(x); }
inline Array real(const Array& x) { return detail::call<"op.real">(x); }
inline Array imag(const Array& x) { return detail::call<"op.imag">(x); }
inline Array view(const Array& x, ffi::DType dtype) { return detail::call<"op.view">(x, dtype); }
inline Array transpose(const Array& x, const Axes& axes = {}) {
  return detail::call<"op.transpose">(x, axes);
}
inline Array matrix_transpose(const Array& x) { return detail::call<"op.matrix_transpose">(x); }
inline Array swapaxes(const Array& x, int64_t axis1, int64_t axis2) {
  return detail::call<"op.swapaxes">(x, axis1, axis2);
}
inline Array moveaxis(const Array& x, const Axes& source, const Axes& destination) {
  return detail::call<"op.moveaxis">(x, source, destination);
}
inline Array squeeze(const Array& x, const Axes& axis = {}) {
  return detail::call<"op.squeeze">(x, axis);
}
inline Array expand_dims(const Array& x, const Axes& axis) {
  return detail::call<"op.expand_dims">(x, axis);
}
inline Array flip(const Array& x, const Axes& axis = {}) {
  return detail::call<"op.flip">(x, axis);
}
inline Array broadcast_to(const Array& x, const Shape& shape) {
  return detail::call<"op.broadcast_to">(x, shape);
}
inline Array sliding_window_view(const Array& x, const Shape& window, const Axes& axis = {}) {
  return detail::call<"op.sliding_window_view">(x, window, axis);
}
inline Array diagonal(const Array& x, int64_t offset = 0, int64_t axis1 = 0, int64_t axis2 = 1) {
  return detail::call<"op.diagonal">(x, offset, axis1, axis2);
}

// Joining and splitting

inline Array concatenate(const Arrays& arrays, int64_t axis = 0) {
  return detail::call<"op.concatenate">(arrays, axis);
}
inline Array stack(const Arrays& arrays, int64_t axis = 0) {
  return detail::call<"op.stack">(arrays, axis);
}
inline Array hstack(const Arrays& arrays) { return detail::call<"op.hstack">(arrays); }
inline Array vstack(const Arrays& arrays) { return detail::call<"op.vstack">(arrays); }
inline Array repeat(const Array& x, const Array& repeats, MaybeAxis axis = none) {
  return detail::call<"op.repeat">(x, repeats, axis);
}
template <detail::Integral Count>  // Or `{2}` might be a count, and not a cut.
Arrays split(const Array& x, Count sections, int64_t axis = 0) {
  return detail::call<"op.split">(x, sections, axis).template as<Arrays>();
}
inline Arrays split(const Array& x, std::initializer_list<detail::Integer> cuts, int64_t axis = 0) {
  return detail::call<"op.split_at">(x, Shape(cuts), axis).as<Arrays>();
}
inline Arrays array_split(const Array& x, int64_t sections, int64_t axis = 0) {
  return detail::call<"op.array_split">(x, sections, axis).as<Arrays>();
}
inline Arrays unstack(const Array& x, int64_t axis = 0) {
  return detail::call<"op.unstack">(x, axis).as<Arrays>();
}

// Selecting

inline Array take(const Array& x, const Array& indices, MaybeAxis axis = none) {
  return detail::call<"op.take">(x, indices, axis);
}
inline Array take_along_axis(const Array& x, const Array& indices, MaybeAxis axis = -1) {
  return detail::call<"op.take_along_axis">(x, indices, axis);
}
inline Arrays nonzero(const Array& x) { return detail::call<"op.nonzero">(x).as<Arrays>(); }
inline Array flatnonzero(const Array& x) { return detail::call<"op.flatnonzero">(x); }
inline Array tril(const Array& x, int64_t k = 0) { return detail::call<"op.tril">(x, k); }
inline Array triu(const Array& x, int64_t k = 0) { return detail::call<"op.triu">(x, k); }

// Sorting, searching and counting

inline Array sort(const Array& x, int64_t axis = -1, bool descending = false) {
  return detail::call<"op.sort">(x, axis, descending);
}
inline Array argsort(const Array& x, int64_t axis = -1, bool descending = false) {
  return detail::call<"op.argsort">(x, axis, descending);
}
inline Array partition(const Array& x, const Shape& kth, int64_t axis = -1) {
  return detail::call<"op.partition">(x, kth, axis);
}
inline Array argpartition(const Array& x, const Shape& kth, int64_t axis = -1) {
  return detail::call<"op.argpartition">(x, kth, axis);
}
inline Array lexsort(const Arrays& keys, int64_t axis = -1) {
  return detail::call<"op.lexsort">(keys, axis);
}
inline Array searchsorted(const Array& table, const Array& values, bool right = false) {
  return detail::call<"op.searchsorted">(table, values, right);
}
inline Array bincount(const Array& x, const std::optional<Array>& weights = none,
                      int64_t minlength = 0) {
  return detail::call<"op.bincount">(x, weights, minlength);
}

}  // namespace plait::inline api
