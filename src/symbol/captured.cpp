/// The operations in which `sym.trace` records what a function does besides calling others: its
/// writes, its views of captured arrays, and its reasoning about sizes. All of them are pure.
#include <algorithm>

#include "array/abi/registration.h"
#include "array/elementwise.h"
#include "array/functions/relabel.h"
#include "array/placement.h"
#include "array/tracing/tracing.h"
#include "array/views.h"
#include "array/write.h"
#include "symbol/run.h"

namespace plait::sym {
namespace {

using ffi::Any;
using Values = std::vector<Any>;

/// As `run`, but numbers go in and come out as numbers. The variable "0" is the first input.
Values run_numbered(const Symbol& symbol, const Values& inputs) {
  const Graph& graph = symbol.graph();
  Values values(graph.value_count());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (const auto* variable = graph.find_variable(concat(i))) values[variable->value] = inputs[i];
  }
  const auto gather = [&](std::span<const int> wanted) {
    Values found;
    for (const int value : wanted) found.push_back(values[value]);
    return found;
  };
  for (const Graph::Step& step : graph.steps()) {
    if (step.node->is_variable()) continue;
    std::ranges::move(call_node(*step.node, gather(step.inputs)), &values[step.first_value]);
  }
  return gather(graph.outputs());
}

/// Hollow arrays count as the host's, so the constants that meet them must be there too.
Values run_on_samples(const Symbol& symbol, const Values& samples) {
  const OnDevice host(nullptr);
  return run_numbered(symbol, samples);
}

/// In C order, every reshaping of it is a view.
Array writable_copy(const Array& x) {
  Array result = copy(x, Order::c);
  result.set_scalar(false);
  return result;
}

/// A copy of `x` in which `x[key] = value`.
Array with_index(const Array& x, const ffi::List& key, const Any& value) {
  Array result = writable_copy(x);
  ffi::get_function("array.set")(result, key, value);
  return result;
}

/// A copy of `x` with `value` in the elements that a graph views, given `x` and then `inputs`.
Array with_view(const Array& x, const Symbol& view, Values inputs, const OwnedOperand& value) {
  Array result = writable_copy(x);
  inputs.insert(inputs.begin(), result);
  const Array target = run_numbered(view, inputs)[0].as<Array>();
  if (&target.storage() != &result.storage()) throw ValueError("with_view: that gives no view");
  assign(target, value);
  return result;
}

/// Strides and offset count elements of the flattened array, which the view must not leave.
Array strided(const Array& x, const Dims& shape, const Dims& strides, int64_t offset) {
  const int64_t width = itemsize(x.dtype());
  check_shape(shape, width);
  const Array flat = ravel(x);
  Layout layout{{}, {}, flat.layout().offset};
  // Doubles can't overflow, and are exact for any array that fits in memory.
  auto first = static_cast<double>(offset);
  double last = first;
  for (int axis = 0; axis < std::min(shape.size(), strides.size()); ++axis) {
    const int64_t stride = shape[axis] > 1 ? strides[axis] : 0;
    (stride < 0 ? first : last) +=
        static_cast<double>(stride) * static_cast<double>(shape[axis] - 1);
    layout.add_axis(shape[axis], stride * width);
  }
  if (shape.size() != strides.size() || first < 0 || last >= static_cast<double>(flat.size())) {
    throw ValueError("strided: shape ", shape, ", strides ", strides, " and offset ", offset,
                     " don't fit in ", flat.size(), " elements");
  }
  layout.offset += offset * width;
  return flat.view(std::move(layout));
}

/// A Python number, which promotes weakly and can be a size.
Any item(const Array& x) {
  if (x.ndim() != 0 || is_complex(x.dtype())) {
    throw TypeError("item: expected one real number, not ", x.dtype(), " of shape ", x.shape());
  }
  const Array number = concrete(x, "item", Reading::number);
  if (x.dtype() == DType::boolean) return *number.data() != std::byte{0};
  const Any value = number;
  return is_floating(x.dtype()) ? Any(value.as<double>()) : Any(value.as<int64_t>());
}

Array checked(const Array& x, const std::vector<bool>& conditions) {
  if (std::ranges::count(conditions, false) == 0) return x;
  throw ValueError("with these sizes, the function that was traced would take another branch");
}

[[maybe_unused]] const bool registered = [] {
  register_operation("with_index(x, key, value)", with_index);
  register_operation("with_view(x, view, inputs, value)", with_view);
  register_operation("strided(x, shape, strides, offset)", strided);
  register_operation("relabel(x, places, ndim)", relabel);
  register_operation("item(x)", item);
  register_operation("checked(x, conditions)", checked);
  register_engine_function("sym.run_numbered(symbol, inputs)", run_on_samples);
  return true;
}();

}  // namespace
}  // namespace plait::sym
