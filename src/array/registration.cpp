#include "array/registration.h"

#include <variant>

#include "array/counting.h"
#include "array/creation.h"
#include "array/elementwise.h"
#include "array/joining.h"
#include "array/matmul.h"
#include "array/nonzero.h"
#include "array/reduction.h"
#include "array/rounding.h"
#include "array/scan.h"
#include "array/searching.h"
#include "array/selection.h"
#include "array/sorting.h"
#include "array/taking.h"
#include "array/triangles.h"
#include "array/views.h"
#include "array/write.h"
#include "ffi/registry.h"

namespace plait {

const ObjectType ArrayObject::type{"plait.Array", &Object::type};

namespace {

/// An `Operand` that owns what it refers to.
struct OwnedOperand {
  std::variant<Array, Number> value;

  operator Operand() const {  // NOLINT(google-explicit-constructor)
    return std::visit([](const auto& held) { return Operand(held); }, value);
  }
};

}  // namespace

template <>
struct Convert<OwnedOperand> {
  static std::string name() { return Convert<Array>::name() + " or number"; }
  static std::optional<OwnedOperand> from_any(const Any& value) {
    if (std::optional<Array> array = value.try_as<Array>()) return {{*std::move(array)}};
    switch (value.tag()) {
      case Any::Tag::boolean: return {{Number(value.as<bool>())}};
      case Any::Tag::integer: return {{Number(value.as<int64_t>())}};
      case Any::Tag::floating: return {{Number(value.as<double>())}};
      default: return std::nullopt;
    }
  }
};

namespace {

using In = const OwnedOperand&;
using MaybeDims = const std::optional<Dims>&;
using MaybeAxis = std::optional<int64_t>;
using Arrays = const std::vector<Array>&;
using MaybeDType = std::optional<DType>;

template <class Callable>
void add(std::string_view name, Callable callable) {
  register_function(Function(concat("op.", name), callable));
}

void add_elementwise(std::string_view name, const Op& op) {
  const auto run = [&op](std::initializer_list<Operand> operands) {
    return plait::apply(op, operands);
  };
  static_assert(max_arity == 3);
  if (op.arity == 1) add(name, [run](In x) { return run({x}); });
  if (op.arity == 2) add(name, [run](In x, In y) { return run({x, y}); });
  if (op.arity == 3) add(name, [run](In x, In y, In z) { return run({x, y, z}); });
}

/// An operation that is registered already has a function of its own: `real` gives a view, and
/// `astype` takes a type.
void add_remaining_elementwise() {
  for (const Op& op : all_ops()) {
    if (op.family != Family::elementwise || find_function(concat("op.", op.name))) continue;
    add_elementwise(op.name, op);
    if (!op.alias.empty()) add_elementwise(op.alias, op);
  }
}

void add_conversions_and_writes() {
  add("astype", [](const Array& x, DType dtype) { return astype(x, dtype); });
  add("copy", [](const Array& x) { return copy(x); });
  add("round",
      [](const Array& x, std::optional<int> decimals) { return round(x, decimals.value_or(0)); });
  add("assign", [](const Array& target, In source) { assign(target, source); });
  add("assign_where", [](const Array& target, const Array& mask, In source) {
    assign_where(target, mask, source);
  });
}

void add_reductions() {
  using Reduction = std::pair<std::string_view, Array (*)(const Array&, const ReduceOptions&)>;
  for (const auto& [name, reduction] : std::initializer_list<Reduction>{{"sum", sum},
                                                                        {"prod", prod},
                                                                        {"min", min},
                                                                        {"max", max},
                                                                        {"any", any},
                                                                        {"all", all},
                                                                        {"mean", mean},
                                                                        {"argmin", argmin},
                                                                        {"argmax", argmax}}) {
    add(name, [reduce = reduction](const Array& x, MaybeDims axes, std::optional<bool> keepdims) {
      return reduce(x, {.axes = axes, .keepdims = keepdims.value_or(false)});
    });
  }
  for (const auto& [name, reduction] : {Reduction{"var", var}, {"std", standard_deviation}}) {
    add(name, [reduce = reduction](const Array& x, MaybeDims axes, std::optional<bool> keepdims,
                                   std::optional<double> ddof) {
      return reduce(x,
                    {.axes = axes, .keepdims = keepdims.value_or(false), .ddof = ddof.value_or(0)});
    });
  }
}

void add_products() {
  add("matmul", [](const Array& a, const Array& b) { return matmul(a, b); });
  add("dot", [](const Array& a, const Array& b) { return dot(a, b); });
}

DType or_float64(MaybeDType dtype) { return dtype.value_or(DType::float64); }

void add_creation_functions() {
  add("empty", [](const Dims& shape, MaybeDType dtype) { return empty(shape, or_float64(dtype)); });
  add("zeros", [](const Dims& shape, MaybeDType dtype) { return zeros(shape, or_float64(dtype)); });
  add("ones", [](const Dims& shape, MaybeDType dtype) {
    return full(shape, Number(1), or_float64(dtype));
  });
  add("full",
      [](const Dims& shape, In fill, MaybeDType dtype) { return full(shape, fill, dtype); });
  add("empty_like", [](const Array& x, MaybeDType dtype) { return empty_like(x, {dtype}); });
  add("zeros_like", [](const Array& x, MaybeDType dtype) { return zeros_like(x, {dtype}); });
  add("ones_like",
      [](const Array& x, MaybeDType dtype) { return full_like(x, Number(1), {dtype}); });
  add("full_like",
      [](const Array& x, In fill, MaybeDType dtype) { return full_like(x, fill, {dtype}); });
  add("arange", [](In start, In stop, In step, MaybeDType dtype) {
    return arange(start, stop, step, dtype);
  });
  add("linspace",
      [](In start, In stop, int64_t count, std::optional<bool> endpoint, MaybeDType dtype) {
        return linspace(start, stop, count, endpoint.value_or(true), dtype).samples;
      });
  add("eye", [](int64_t rows, std::optional<int64_t> columns, std::optional<int64_t> diagonal,
                MaybeDType dtype) {
    return eye(rows, columns.value_or(rows), diagonal.value_or(0), or_float64(dtype));
  });
}

void add_views() {
  add("reshape", [](const Array& x, const Dims& shape) { return reshape(x, shape); });
  add("ravel", [](const Array& x) { return ravel(x); });
  add("flatten", [](const Array& x) { return flatten(x); });
  add("transpose",
      [](const Array& x, MaybeDims axes) { return axes ? transpose(x, *axes) : transpose(x); });
  add("matrix_transpose", matrix_transpose);
  add("swapaxes", swapaxes);
  add("moveaxis", moveaxis);
  add("squeeze", squeeze);
  add("expand_dims", expand_dims);
  add("broadcast_to", broadcast_to);
  add("flip", flip);
  add("sliding_window_view", sliding_window_view);
  add("real", real);
  add("imag", imag);
  add("view", reinterpret);
}

void add_scans() {
  add("cumsum", [](const Array& x, MaybeAxis axis) { return cumulative_sum(x, {axis}); });
  add("cumprod", [](const Array& x, MaybeAxis axis) { return cumulative_prod(x, {axis}); });
}

/// The primitives trust their operands, which a caller by name might have got wrong.
void add_scatter(std::string_view name, decltype(scatter)* update) {
  add(name,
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
  add("gather", take_along_axis);
  add_scatter("scatter", scatter);
  add_scatter("scatter_add", scatter_add);
  add("check_positions", check_positions);
  add("take_along_axis", take_along_axis);
  add("take",
      [](const Array& x, const Array& indices, MaybeAxis axis) { return take(x, indices, axis); });
  add("nonzero", [](const Array& x) { return nonzero(x); });
  add("flatnonzero", [](const Array& x) { return flatnonzero(x); });
  add("tril", [](const Array& x, std::optional<int64_t> k) { return tril(x, k.value_or(0)); });
  add("triu", [](const Array& x, std::optional<int64_t> k) { return triu(x, k.value_or(0)); });
}

void add_sorts() {
  for (const auto& [name, sorting] : {std::pair{"sort", &sort}, {"argsort", &argsort}}) {
    add(name, [order = sorting](const Array& x, MaybeAxis axis, std::optional<bool> descending) {
      return order(x, axis.value_or(-1),
                   descending.value_or(false) ? Direction::descending : Direction::ascending);
    });
  }
  add("partition", [](const Array& x, const Dims& ranks, MaybeAxis axis) {
    return partition(x, ranks, axis.value_or(-1));
  });
  add("argpartition", [](const Array& x, const Dims& ranks, MaybeAxis axis) {
    return argpartition(x, ranks, axis.value_or(-1));
  });
  add("lexsort", [](Arrays keys, MaybeAxis axis) { return lexsort(keys, axis.value_or(-1)); });
  add("searchsorted", [](const Array& table, const Array& values, std::optional<bool> right) {
    return searchsorted(table, values, right.value_or(false) ? Side::right : Side::left);
  });
  add("bincount",
      [](const Array& x, const std::optional<Array>& weights, std::optional<int64_t> length) {
        return bincount(x, weights ? &*weights : nullptr, length.value_or(0));
      });
}

void add_joins() {
  add("concatenate",
      [](Arrays pieces, MaybeAxis axis) { return concatenate(pieces, axis.value_or(0)); });
  add("stack", [](Arrays pieces, MaybeAxis axis) { return stack(pieces, axis.value_or(0)); });
  add("hstack", [](Arrays pieces) { return hstack(pieces); });
  add("vstack", [](Arrays pieces) { return vstack(pieces); });
  add("split", split);
  add("array_split", array_split);
  add("unstack", unstack);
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
