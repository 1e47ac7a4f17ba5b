/// Saved graphs hold the names of these operations and of their parameters, and rely on the
/// defaults, so none of those may ever change. A new parameter goes last, and has a default.
#include "array/abi/registration.h"

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/functions/counting.h"
#include "array/functions/joining.h"
#include "array/functions/matmul.h"
#include "array/functions/repeating.h"
#include "array/functions/rounding.h"
#include "array/functions/scan.h"
#include "array/functions/searching.h"
#include "array/functions/sorting.h"
#include "array/functions/strided.h"
#include "array/functions/triangles.h"
#include "array/indexing/nonzero.h"
#include "array/indexing/selection.h"
#include "array/indexing/taking.h"
#include "array/reduction.h"
#include "array/views.h"
#include "array/write.h"

namespace plait {
namespace {

using In = const OwnedOperand&;
using MaybeDims = const std::optional<Dims>&;
using MaybeAxis = std::optional<int64_t>;
using Arrays = const std::vector<Array>&;
using MaybeDType = std::optional<DType>;

template <class Callable>
void add(std::string_view signature, Callable callable) {
  register_operation(signature, callable);
}

void add_elementwise(std::string_view name, const Op& op) {
  const auto run = [&op](std::initializer_list<Operand> operands) {
    return plait::apply(op, operands);
  };
  static_assert(max_arity == 3);
  if (op.arity == 1) add(concat(name, "(x)"), [run](In x) { return run({x}); });
  if (op.arity == 2) add(concat(name, "(x1, x2)"), [run](In x, In y) { return run({x, y}); });
  if (op.arity < 3) return;
  const char* const parameters = name == "where"  ? "(condition, x1, x2)"
                                 : name == "clip" ? "(x, min, max)"
                                                  : "(x1, x2, x3)";
  add(concat(name, parameters), [run](In x, In y, In z) { return run({x, y, z}); });
}

/// An operation that is registered already has a function of its own: `real` gives a view, and
/// `astype` takes a type.
void add_remaining_elementwise() {
  for (const Op& op : all_ops()) {
    if (op.family != Family::elementwise || ffi::find_function(concat("op.", op.name))) continue;
    add_elementwise(op.name, op);
    if (!op.alias.empty()) add_elementwise(op.alias, op);
  }
}

void add_conversions_and_writes() {
  add("astype(x, dtype)", [](const Array& x, DType dtype) { return astype(x, dtype); });
  add("copy(x)", [](const Array& x) { return copy(x); });
  add("round(x, decimals)",
      [](const Array& x, std::optional<int> decimals) { return round(x, decimals.value_or(0)); });
  add("assign(target, source)", [](const Array& target, In source) { assign(target, source); });
  add("assign_where(target, mask, source)", [](const Array& target, const Array& mask, In source) {
    assign_where(target, mask, source);
  });
}

void add_reductions() {
  using Reduction = std::pair<std::string_view, Array (*)(const Array&, const ReduceOptions&)>;
  for (const auto& [name, reduction] : std::initializer_list<Reduction>{{"min", min},
                                                                        {"max", max},
                                                                        {"any", any},
                                                                        {"all", all},
                                                                        {"argmin", argmin},
                                                                        {"argmax", argmax}}) {
    add(concat(name, "(x, axis, keepdims)"),
        [reduce = reduction](const Array& x, MaybeDims axes, std::optional<bool> keepdims) {
          return reduce(x, {.axes = axes, .keepdims = keepdims.value_or(false)});
        });
  }
  for (const auto& [name, reduction] : {Reduction{"sum", sum}, {"prod", prod}, {"mean", mean}}) {
    add(concat(name, "(x, axis, keepdims, dtype)"),
        [reduce = reduction](const Array& x, MaybeDims axes, std::optional<bool> keepdims,
                             MaybeDType dtype) {
          return reduce(x, {.axes = axes, .dtype = dtype, .keepdims = keepdims.value_or(false)});
        });
  }
  for (const auto& [name, reduction] : {Reduction{"var", var}, {"std", standard_deviation}}) {
    add(concat(name, "(x, axis, keepdims, ddof)"),
        [reduce = reduction](const Array& x, MaybeDims axes, std::optional<bool> keepdims,
                             std::optional<double> ddof) {
          return reduce(
              x, {.axes = axes, .keepdims = keepdims.value_or(false), .ddof = ddof.value_or(0)});
        });
  }
}

void add_products() {
  add("matmul(a, b)", [](const Array& a, const Array& b) { return matmul(a, b); });
  add("dot(a, b)", [](const Array& a, const Array& b) { return dot(a, b); });
}

DType or_float64(MaybeDType dtype) { return dtype.value_or(DType::float64); }

void add_creation_functions() {
  add("empty(shape, dtype)",
      [](const Dims& shape, MaybeDType dtype) { return empty(shape, or_float64(dtype)); });
  add("zeros(shape, dtype)",
      [](const Dims& shape, MaybeDType dtype) { return zeros(shape, or_float64(dtype)); });
  add("ones(shape, dtype)", [](const Dims& shape, MaybeDType dtype) {
    return full(shape, Number(1), or_float64(dtype));
  });
  add("full(shape, fill_value, dtype)",
      [](const Dims& shape, In fill, MaybeDType dtype) { return full(shape, fill, dtype); });
  add("empty_like(x, dtype)",
      [](const Array& x, MaybeDType dtype) { return empty_like(x, {dtype}); });
  add("zeros_like(x, dtype)",
      [](const Array& x, MaybeDType dtype) { return zeros_like(x, {dtype}); });
  add("ones_like(x, dtype)",
      [](const Array& x, MaybeDType dtype) { return full_like(x, Number(1), {dtype}); });
  add("full_like(x, fill_value, dtype)",
      [](const Array& x, In fill, MaybeDType dtype) { return full_like(x, fill, {dtype}); });
  add("arange(start, stop, step, dtype)", [](In start, In stop, In step, MaybeDType dtype) {
    return arange(start, stop, step, dtype);
  });
  add("linspace(start, stop, num, endpoint, dtype)",
      [](In start, In stop, int64_t count, std::optional<bool> endpoint, MaybeDType dtype) {
        return linspace(start, stop, count, endpoint.value_or(true), dtype).samples;
      });
  add("eye(rows, columns, k, dtype)", [](int64_t rows, std::optional<int64_t> columns,
                                         std::optional<int64_t> diagonal, MaybeDType dtype) {
    return eye(rows, columns.value_or(rows), diagonal.value_or(0), or_float64(dtype));
  });
}

void add_views() {
  add("reshape(x, shape)", [](const Array& x, const Dims& shape) { return reshape(x, shape); });
  add("ravel(x)", [](const Array& x) { return ravel(x); });
  add("flatten(x)", [](const Array& x) { return flatten(x); });
  add("transpose(x, axes)",
      [](const Array& x, MaybeDims axes) { return axes ? transpose(x, *axes) : transpose(x); });
  add("matrix_transpose(x)", matrix_transpose);
  add("swapaxes(x, axis1, axis2)", swapaxes);
  add("moveaxis(x, source, destination)", moveaxis);
  add("squeeze(x, axis)", squeeze);
  add("expand_dims(x, axis)", expand_dims);
  add("broadcast_to(x, shape)", broadcast_to);
  add("flip(x, axis)", flip);
  add("sliding_window_view(x, window_shape, axis)", sliding_window_view);
  add("diagonal(x, offset, axis1, axis2)", diagonal);
  add("real(x)", real);
  add("imag(x)", imag);
  add("view(x, dtype)", reinterpret);
}

void add_scans() {
  for (const auto& [name, function] :
       {std::pair{"cumsum", &cumulative_sum}, {"cumprod", &cumulative_prod}}) {
    add(concat(name, "(x, axis, dtype)"),
        [scan = function](const Array& x, MaybeAxis axis, MaybeDType dtype) {
          return scan(x, {axis, dtype});
        });
  }
}

/// The primitives trust their operands, which a caller by name might have got wrong.
void add_scatter(std::string_view name, decltype(scatter)* update) {
  add(concat(name, "(x, indices, values, axis)"),
      [name, update](const Array& x, const Array& indices, const Array& values, int64_t axis) {
        const int along = normalize_axis(name, axis, x.ndim());
        Dims shape = x.shape();
        if (indices.ndim() == x.ndim()) shape[along] = indices.shape()[along];
        if (indices.shape() != shape) {
          throw ValueError(name, ": indices of shape ", indices.shape(), " don't fit shape ",
                           x.shape(), " along axis ", along);
        }
        return update(x, check_positions(indices, x.shape()[along], along),
                      broadcast_to(astype(values, x.dtype()), shape), along);
      });
}

void add_selections() {
  add("gather(x, indices, axis)", take_along_axis);
  add_scatter("scatter", scatter);
  add_scatter("scatter_add", scatter_add);
  add("check_positions(indices, length, axis)", check_positions);
  add("take_along_axis(x, indices, axis)", take_along_axis);
  add("take(x, indices, axis)",
      [](const Array& x, const Array& indices, MaybeAxis axis) { return take(x, indices, axis); });
  add("nonzero(x)", [](const Array& x) { return nonzero(x); });
  add("flatnonzero(x)", [](const Array& x) { return flatnonzero(x); });
  add("tril(x, k)",
      [](const Array& x, std::optional<int64_t> k) { return tril(x, k.value_or(0)); });
  add("triu(x, k)",
      [](const Array& x, std::optional<int64_t> k) { return triu(x, k.value_or(0)); });
}

void add_sorts() {
  for (const auto& [name, sorting] : {std::pair{"sort", &sort}, {"argsort", &argsort}}) {
    add(concat(name, "(x, axis, descending)"),
        [order = sorting](const Array& x, MaybeAxis axis, std::optional<bool> descending) {
          return order(x, axis.value_or(-1),
                       descending.value_or(false) ? Direction::descending : Direction::ascending);
        });
  }
  add("partition(x, kth, axis)", [](const Array& x, const Dims& ranks, MaybeAxis axis) {
    return partition(x, ranks, axis.value_or(-1));
  });
  add("argpartition(x, kth, axis)", [](const Array& x, const Dims& ranks, MaybeAxis axis) {
    return argpartition(x, ranks, axis.value_or(-1));
  });
  add("lexsort(keys, axis)",
      [](Arrays keys, MaybeAxis axis) { return lexsort(keys, axis.value_or(-1)); });
  add("searchsorted(table, values, right)",
      [](const Array& table, const Array& values, std::optional<bool> right) {
        return searchsorted(table, values, right.value_or(false) ? Side::right : Side::left);
      });
  add("bincount(x, weights, minlength)",
      [](const Array& x, const std::optional<Array>& weights, std::optional<int64_t> length) {
        return bincount(x, weights ? &*weights : nullptr, length.value_or(0));
      });
}

void add_joins() {
  add("concatenate(arrays, axis)",
      [](Arrays pieces, MaybeAxis axis) { return concatenate(pieces, axis.value_or(0)); });
  add("stack(arrays, axis)",
      [](Arrays pieces, MaybeAxis axis) { return stack(pieces, axis.value_or(0)); });
  add("hstack(arrays)", [](Arrays pieces) { return hstack(pieces); });
  add("vstack(arrays)", [](Arrays pieces) { return vstack(pieces); });
  add("split(x, sections, axis)", split);
  add("array_split(x, sections, axis)", array_split);
  add("split_at(x, cuts, axis)", [](const Array& x, const std::vector<int64_t>& cuts,
                                    int64_t axis) { return split_at(x, cuts, axis); });
  add("unstack(x, axis)", unstack);
  add("repeat(x, repeats, axis)", [](const Array& x, In repeats, MaybeAxis axis) {
    const Operand counts = repeats;
    if (counts.is_array()) return repeat(x, counts.array(), axis);
    return repeat(x, counts.number().to_array(counts.number().default_dtype()), axis);
  });
}

[[maybe_unused]] const bool registered = [] {
  add_conversions_and_writes();
  add_reductions();
  add_products();
  add_creation_functions();
  add_views();
  add_scans();
  add_selections();
  add_sorts();
  add_joins();
  add_remaining_elementwise();
  return true;
}();

}  // namespace
}  // namespace plait
