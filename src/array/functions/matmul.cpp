#include "array/functions/matmul.h"

#include <algorithm>
#include <array>
#include <utility>

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/evaluation/profile.h"
#include "array/primitive.h"
#include "array/reduction.h"
#include "array/views.h"
#include "array/write.h"
#include "backend/cpu/matmul/matmul.h"
#include "base/error.h"

namespace plait {
namespace {

/// A product of up to this many multiplications takes a few microseconds, and runs at once.
constexpr double small_product = 1 << 16;

/// A smaller matrix stays in cache, and a thinner one makes a slow sum.
constexpr int64_t fewest_fused_bytes = int64_t{8} << 20;
constexpr int64_t shortest_fused_axis = 32;

/// A product's layouts as stacks of matrices with one batch shape, and its result as users see it.
struct Stacks {
  Layout a, b, result;
  Layout visible;
};

int batch_ndim(const Array& array) { return std::max(array.ndim() - 2, 0); }
int64_t depth_of_left(const Array& a) { return a.shape().back(); }
int64_t depth_of_right(const Array& b) { return b.shape()[batch_ndim(b)]; }

void copy_axis(Layout& to, const Layout& from, int axis) {
  to.add_axis(from.shape[axis], from.strides[axis]);
}

/// Appends the operands' matrix axes. A vector is a row on the left, and a column on the right.
void add_matrix_axes(Stacks& stacks, const Array& a, const Array& b) {
  if (a.ndim() == 1) stacks.a.add_axis(1, 0);
  for (int axis = batch_ndim(a); axis < a.ndim(); ++axis) copy_axis(stacks.a, a.layout(), axis);
  for (int axis = batch_ndim(b); axis < b.ndim(); ++axis) copy_axis(stacks.b, b.layout(), axis);
  if (b.ndim() == 1) stacks.b.add_axis(1, 0);
  stacks.a.offset = a.layout().offset;
  stacks.b.offset = b.layout().offset;
}

Layout batch_axes(const Array& array) {
  Layout batch;
  for (int axis = 0; axis < batch_ndim(array); ++axis) copy_axis(batch, array.layout(), axis);
  return batch;
}

/// Broadcasts the batch axes. In the result they keep the operands' order, as a ufunc's axes do.
void add_batch_axes(Stacks& stacks, const Array& a, const Array& b, int64_t matrix_bytes) {
  const Layout a_batch = batch_axes(a);
  const Layout b_batch = batch_axes(b);
  Dims shape = a_batch.shape;
  if (!broadcast_with(shape, b_batch.shape)) {
    throw ValueError("matmul: operands could not be broadcast together with shapes ", a.shape(),
                     " and ", b.shape());
  }
  stacks.a = broadcast_layout(a_batch, shape);
  stacks.b = broadcast_layout(b_batch, shape);
  const std::array<const Layout*, 2> operands{&stacks.a, &stacks.b};
  stacks.result = stacks.visible = packed_layout(shape, matrix_bytes, agreed_order(operands));
}

Stacks matmul_stacks(const Array& a, const Array& b) {
  const int64_t rows = a.ndim() > 1 ? a.shape()[a.ndim() - 2] : 1;
  const int64_t columns = b.ndim() > 1 ? b.shape().back() : 1;
  const int64_t item_bytes = itemsize(promote(a.dtype(), b.dtype()));
  const int64_t row_bytes = columns * item_bytes;
  Stacks stacks;
  if (a.ndim() > 2 || b.ndim() > 2) add_batch_axes(stacks, a, b, rows * row_bytes);
  add_matrix_axes(stacks, a, b);
  stacks.result.add_axis(rows, row_bytes);
  stacks.result.add_axis(columns, item_bytes);
  if (a.ndim() > 1) stacks.visible.add_axis(rows, row_bytes);
  if (b.ndim() > 1) stacks.visible.add_axis(columns, item_bytes);
  return stacks;
}

/// `dot` pairs every matrix of `a` with every matrix of `b`. Its result is in C order, with the
/// axes of `a`'s batch, the rows, `b`'s batch and the columns.
Stacks dot_stacks(const Array& a, const Array& b) {
  const int64_t item_bytes = itemsize(a.dtype());
  Dims shape = a.shape();
  shape.pop_back();
  shape.append(batch_axes(b).shape);
  if (b.ndim() > 1) shape.push_back(b.shape().back());

  Stacks stacks;
  stacks.visible = c_layout(shape, item_bytes);
  const auto add_result_axis = [&](bool exists, int axis) {
    if (exists) return copy_axis(stacks.result, stacks.visible, axis);
    stacks.result.add_axis(1, item_bytes);
  };
  for (int axis = 0; axis < batch_ndim(a); ++axis) {
    copy_axis(stacks.a, a.layout(), axis);
    stacks.b.add_axis(a.shape()[axis], 0);
    copy_axis(stacks.result, stacks.visible, axis);
  }
  for (int axis = 0; axis < batch_ndim(b); ++axis) {
    stacks.a.add_axis(b.shape()[axis], 0);
    copy_axis(stacks.b, b.layout(), axis);
    copy_axis(stacks.result, stacks.visible, a.ndim() - 1 + axis);
  }
  add_matrix_axes(stacks, a, b);
  add_result_axis(a.ndim() > 1, a.ndim() - 2);
  add_result_axis(b.ndim() > 1, shape.size() - 1);
  return stacks;
}

bool is_small(const Stacks& stacks) {
  // An empty axis counts as 1, so that the others are still checked for overflow.
  double multiplications = static_cast<double>(std::max<int64_t>(stacks.a.shape.back(), 1));
  for (const int64_t extent : stacks.result.shape) {
    multiplications *= static_cast<double>(std::max<int64_t>(extent, 1));
  }
  return multiplications <= small_product && stacks.visible.ndim() <= max_ndim;
}

Array multiply_now(const Array& a, const Array& b, Stacks& stacks) {
  // Computing one may let another thread in, which may make the other pending again.
  while (!a.is_computed() || !b.is_computed()) {
    a.data();
    b.data();
  }
  Array result = Array::allocated(std::move(stacks.visible), a.dtype());
  cpu::matmul(a.dtype(), {result.data(), stacks.result}, {a.data() - stacks.a.offset, stacks.a},
              {b.data() - stacks.b.offset, stacks.b});
  return result;
}

Array multiply_as_primitive(const Array& a, const Array& b, Stacks& stacks) {
  const DType dtype = a.dtype();
  check_allocation(stacks.visible.shape, dtype);
  if (stacks.visible.size() == 0) return uninitialized(std::move(stacks.visible), dtype);
  const std::array inputs{a.view(std::move(stacks.a)), b.view(std::move(stacks.b))};
  return primitive(op<"matmul">(), inputs, dtype, std::move(stacks.result))
      .view(std::move(stacks.visible));
}

Array multiply(const Array& a, const Array& b, Stacks& stacks) {
  const bool is_watched = a.is_traced() || b.is_traced() || Profile::is_active();
  const bool is_on_host = a.device() == nullptr && b.device() == nullptr;
  Array result = !is_watched && is_on_host && is_small(stacks)
                     ? multiply_now(a, b, stacks)
                     : multiply_as_primitive(a, b, stacks);
  result.set_scalar(result.ndim() == 0);
  return result;
}

Array write_out(const Array& out, const Array& result) {
  assign(out, result);
  return out;
}

Array promoted(const Array& array, const Array& other) {
  return as_type(array, promote(array.dtype(), other.dtype()));
}

void check_aligned(std::string_view name, const Array& a, const Array& b) {
  if (depth_of_left(a) == depth_of_right(b)) return;
  throw ValueError(name, ": shapes ", a.shape(), " and ", b.shape(),
                   " not aligned: ", depth_of_left(a), " (dim ", a.ndim() - 1,
                   ") != ", depth_of_right(b), " (dim ", batch_ndim(b), ")");
}

/// The matrix axes must match exactly, and the batch may be broadcast.
void check_matmul_out(const Array& out, const Dims& shape, int matrix_ndim, DType dtype) {
  check_writable(out);
  if (!can_cast(dtype, out.dtype(), Casting::same_kind)) {
    throw TypeError("matmul: cannot cast the output from ", dtype, " to ", out.dtype(),
                    " with casting rule 'same_kind'");
  }
  bool fits = out.ndim() >= matrix_ndim;
  for (int back = 1; fits && back <= shape.size(); ++back) {
    const int64_t extent = shape[shape.size() - back];
    const int64_t room = back <= out.ndim() ? out.shape()[out.ndim() - back] : 1;
    fits = extent == room || (extent == 1 && back > matrix_ndim);
  }
  if (!fits) {
    throw ValueError("matmul: an output of shape ", out.shape(), " cannot hold a result of shape ",
                     shape);
  }
}

void check_dot_out(const Array& out, const Dims& shape, DType dtype) {
  check_writable(out);
  if (out.dtype() != dtype || out.shape() != shape ||
      !is_c_contiguous(out.layout(), itemsize(dtype))) {
    throw ValueError("dot: the output must be a C-contiguous ", dtype, " array of shape ", shape,
                     ", but is ", out.dtype(), " with shape ", out.shape(), " and strides ",
                     out.strides());
  }
}

/// For operands of one dtype.
Array matmul_into(const Array& a, const Array& b, Stacks& stacks, const Array* out) {
  if (out == nullptr) return multiply(a, b, stacks);
  check_matmul_out(*out, stacks.visible.shape, int{a.ndim() > 1} + int{b.ndim() > 1}, a.dtype());
  return write_out(*out, multiply(a, b, stacks));
}

/// With a 0-d operand NumPy's `dot` is `multiply`, but keeps its own rules where it uses BLAS.
Array scale(const Array& a, const Array& b, const Array* out) {
  const Dims& shape = a.ndim() == 0 ? b.shape() : a.shape();
  const bool dot_rules = a.dtype() >= DType::float32 && shape.size() <= 2;
  if (dot_rules && out != nullptr) check_dot_out(*out, shape, a.dtype());
  return apply<"multiply">({a, b}, {.out = out, .order = dot_rules ? Order::c : Order::keep});
}

bool is_worth_fusing(const Array& matrix, const Array& vector) {
  if (matrix.ndim() != 2 || vector.ndim() != 1 || matrix.is_computed()) return false;
  const auto is_plain = [dtype = matrix.dtype()](const Array& array) {
    return array.dtype() == dtype && array.device() == nullptr && !array.is_traced() &&
           !array.is_shared();
  };
  return is_plain(matrix) && is_plain(vector) &&
         (matrix.dtype() == DType::float32 || matrix.dtype() == DType::float64) &&
         matrix.storage().reference_count() == 1 &&
         matrix.storage().node()->op().family == Family::elementwise &&
         matrix.size() * itemsize(matrix.dtype()) >= fewest_fused_bytes &&
         std::ranges::min(matrix.shape()) >= shortest_fused_axis;
}

}  // namespace

std::optional<Array> fused_matmul(const Array& a, const Array& b) {
  if (!is_worth_fusing(a, b) && !is_worth_fusing(b, a)) return std::nullopt;
  check_aligned("matmul", a, b);
  if (a.ndim() == 2) return sum(apply<"multiply">({a, b}), {.axes = Dims{1}});
  return sum(apply<"multiply">({expand_dims(a, {1}), b}), {.axes = Dims{0}});
}

Array matmul(const Array& a, const Array& b, const Array* out) {
  if (a.ndim() == 0 || b.ndim() == 0) {
    throw ValueError("matmul: operands need at least one dimension, but have shapes ", a.shape(),
                     " and ", b.shape());
  }
  check_aligned("matmul", a, b);
  Stacks stacks = matmul_stacks(a, b);
  if (a.dtype() == b.dtype()) return matmul_into(a, b, stacks, out);

  // A cast fills in broadcast axes, so the result keeps the order of the operands as they came.
  const Array left = promoted(a, b);
  const Array right = promoted(b, a);
  Stacks cast = matmul_stacks(left, right);
  stacks.a = std::move(cast.a);
  stacks.b = std::move(cast.b);
  return matmul_into(left, right, stacks, out);
}

Array dot(const Array& a, const Array& b, const Array* out) {
  if (a.dtype() != b.dtype()) return dot(promoted(a, b), promoted(b, a), out);
  if (a.ndim() == 0 || b.ndim() == 0) return scale(a, b, out);
  check_aligned("dot", a, b);
  Stacks stacks = dot_stacks(a, b);
  if (out == nullptr) return multiply(a, b, stacks);
  check_dot_out(*out, stacks.visible.shape, a.dtype());
  return write_out(*out, multiply(a, b, stacks));
}

}  // namespace plait
