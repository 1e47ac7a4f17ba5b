/// Operations for what Python composes from an array's number of axes or its dtype. A symbol has
/// neither until it runs, and may then run without Python.
#include <algorithm>
#include <complex>
#include <numeric>

#include "array/abi/registration.h"
#include "array/creation.h"
#include "array/elementwise.h"
#include "array/functions/joining.h"
#include "array/functions/matmul.h"
#include "array/indexing/taking.h"
#include "array/views.h"

namespace plait::sym {
namespace {

/// It promotes as Python's complex numbers do.
Array weak_complex(double real, double imag) {
  Array number = Number(std::complex(real, imag)).to_array(DType::complex128);
  number.set_weak(true);
  return number;
}

Array astype_like(const Array& x, const Array& like) { return astype(x, like.dtype()); }

/// The new axes come first.
Array atleast_nd(const Array& x, int ndim) {
  if (ndim > max_ndim) throw ValueError("an array can't have ", ndim, " axes");
  Dims added(ndim > x.ndim() ? ndim - x.ndim() : 0);
  std::iota(added.begin(), added.end(), 0);
  return expand_dims(x, added);
}

/// The elements that one of `pad`'s modes puts at some positions, which may be outside an axis.
Array continued(const Array& x, int axis, const Array& places, std::string_view mode) {
  if (mode == "edge") return take(x, places, axis, IndexMode::clip);
  const int64_t length = x.shape()[axis];
  if (mode == "wrap" || length == 0) return take(x, places, axis, IndexMode::wrap);
  const bool repeats_edge = mode == "symmetric";
  const int64_t period = std::max<int64_t>(2 * (repeats_edge ? length : length - 1), 1);
  const Array phase = apply<"remainder">({places, Number(period)});
  const Array back = apply<"subtract">({Number(repeats_edge ? period - 1 : period), phase});
  return take(x, apply<"minimum">({phase, back}), axis, IndexMode::clip);
}

Array pad_axis(const Array& x, int axis, const Dims& widths, std::string_view mode, Operand fill) {
  const auto border = [&](int64_t start, int64_t width) {
    Dims shape = x.shape();
    shape[axis] = width;
    check_allocation(shape, DType::int64);
    if (mode == "constant") return full(shape, fill, x.dtype());
    return continued(x, axis, apply<"add">({positions(width), Number(start)}), mode);
  };
  return concatenate(
      std::array{border(-widths[0], widths[0]), x, border(x.shape()[axis], widths[1])}, axis);
}

/// `pad_width` has a pair for each axis, or one pair for all.
Array pad(Array x, const std::vector<Dims>& pad_width, const std::string& mode,
          const OwnedOperand& constant_values) {
  constexpr std::array modes{"constant", "edge", "reflect", "symmetric", "wrap"};
  if (std::ranges::count(modes, mode) == 0) throw ValueError("pad: there is no mode ", mode);
  if (pad_width.size() != 1 && std::ssize(pad_width) != x.ndim()) {
    throw ValueError("pad: ", pad_width.size(), " pairs of widths don't fit shape ", x.shape());
  }
  x = copy(x);
  for (int axis = 0; axis < x.ndim(); ++axis) {
    const Dims& widths = pad_width[axis % pad_width.size()];
    if (widths.size() != 2 || std::ranges::min(widths) < 0) {
      throw ValueError("pad: expected two widths that are not negative, found ", widths);
    }
    if (widths[0] > 0 || widths[1] > 0) x = pad_axis(x, axis, widths, mode, constant_values);
  }
  return x;
}

Array roll(const Array& x, int64_t shift, std::optional<int64_t> axis) {
  if (!axis) return reshape(roll(ravel(x), shift, 0), x.shape());
  const int64_t length = std::max<int64_t>(x.shape()[normalize_axis("roll", *axis, x.ndim())], 1);
  std::vector<Array> parts = split_at(x, std::array{-(shift % length)}, *axis);
  std::ranges::reverse(parts);
  return concatenate(parts, *axis);
}

/// A matrix with a column for each position along `axes`.
struct Unfolded {
  Unfolded(const Array& x, const Dims& axes) : matrix(x) {
    normalize_axes("tensordot", axes, x.ndim());
    Dims last(axes.size());
    std::iota(last.begin(), last.end(), -axes.size());
    matrix = moveaxis(x, axes, last);
    for (const int64_t size : matrix.shape()) {
      (kept.size() < x.ndim() - axes.size() ? kept : summed).push_back(size);
    }
    matrix = reshape(matrix, {element_count(kept), element_count(summed)});
  }

  Array matrix;
  Dims kept;
  Dims summed;
};

Array tensordot(const Array& a, const Array& b, const Dims& a_axes, const Dims& b_axes) {
  const Unfolded left(a, a_axes);
  const Unfolded right(b, b_axes);
  if (left.summed != right.summed) {
    throw ValueError("tensordot: the summed axes have sizes ", left.summed, " and ", right.summed);
  }
  Dims shape = left.kept;
  for (const int64_t size : right.kept) shape.push_back(size);
  return reshape(matmul(left.matrix, transpose(right.matrix)), shape);
}

[[maybe_unused]] const bool registered = [] {
  register_operation("complex(real, imag)", weak_complex);
  register_operation("astype_like(x, like)", astype_like);
  register_operation("atleast_nd(x, ndim)", atleast_nd);
  register_operation("pad(x, pad_width, mode, constant_values)", pad);
  register_operation("roll(x, shift, axis)", roll);
  register_operation("tensordot(a, b, a_axes, b_axes)", tensordot);
  return true;
}();

}  // namespace
}  // namespace plait::sym
