/// The methods of a ufunc: `reduce`, `accumulate`, `reduceat`, `outer` and `at`.
#include <array>
#include <string>
#include <vector>

#include "array/functions/accumulation.h"
#include "array/indexing/update_at.h"
#include "ops/typing.h"
#include "python/calls/definitions.h"
#include "python/calls/error_state.h"
#include "python/calls/numpy_changes.h"
#include "python/functions/ufuncs.h"
#include "python/ndarray/selectors.h"

namespace plait::python {
namespace {

using Axes = std::optional<Dims>;
using Type = std::optional<DType>;

const Ufunc& binary_ufunc(nb::handle self, std::string_view method) {
  const Ufunc& ufunc = *ufunc_object(self).ufunc;
  if (ufunc.arity != 2) throw ValueError(method, " needs a binary ufunc, not ", ufunc.name);
  return ufunc;
}

const Op& sole_op(nb::handle self, std::string_view method) {
  const UfuncObject& object = ufunc_object(self);
  const std::string_view name = object.ufunc->name;
  if (object.ufunc->results.size() > 1) {
    throw ValueError(method, " needs a ufunc with one result, not ", name);
  }
  if (object.op == nullptr) throw NotNative("plait has no ", name, ".", method);
  return *object.op;
}

/// Runs a method that feeds the operation its own results.
template <class Method>
nb::object fold(nb::handle self, std::string_view name, const Array& array, const Output& out,
                ReduceOptions options, Method method) {
  binary_ufunc(self, name);
  const Op& op = sole_op(self, name);
  const Operand start = options.initial ? Operand(*options.initial) : Operand(array);
  return out.result_of([&] {
    return watched_fold({name, op, {array, start}, out.get()}, [&](const Array* target) {
      options.out = target;
      return method(op, array, options);
    });
  });
}

/// Whether it is one of Python's numbers, and `outer` and `at` leave it weak, as a plain call does.
bool stays_weak(nb::handle operand) {
  return numpy_changes.numbers_are_weak_in_outer_and_at && is_python_number(operand);
}

Array values_for(const Op& op, const Array& target, nb::handle values) {
  if (!stays_weak(values)) return ArrayArgument(values);
  const Number number = to_number(values);
  const std::array types{OperandType{target.dtype()}, number.type()};
  const DType read = resolve(op, types).inputs[1];
  const bool takes_any_integer = op.types == TypeRule::compare && is_integer(read);
  if (takes_any_integer) return ArrayArgument(values);
  return number.to_array(read);
}

void apply_at(nb::handle self, nb::handle target, nb::handle key, nb::handle second) {
  const Op& op = sole_op(self, "at");
  if (second.is_none() != (op.arity == 1)) {
    throw ValueError(op.name, ".at ", op.arity == 1 ? "takes no" : "needs a", " second operand");
  }
  const Output output(target);
  if (output.get() == nullptr) throw TypeError(op.name, ".at needs an array, not None");
  const Array& array = *output.get();
  const Op& applied = op.arity == 1 ? op_for(op, std::array{Operand(array)}) : op;
  std::optional<Array> values;
  if (op.arity == 2) values = values_for(op, array, second);
  PyObject* const keys = key.ptr();
  const std::vector<Selector> selectors = to_selectors(split_key(keys));
  watched_fold({op.name, op, {array, values ? *values : array}, &array}, [&](const Array* written) {
    update_at(applied, *written, selectors, values ? &*values : nullptr);
    return *written;
  });
}

nb::object outer_natively(nb::handle self, const Call& call) {
  if (stays_weak(call.arguments[0]) || stays_weak(call.arguments[1])) {
    return call_natively(ufunc_object(self), call);
  }
  const ArrayArgument first(call.arguments[0]);
  const ArrayArgument second(call.arguments[1]);
  const Array& left = first;
  const Array& right = second;
  if (left.ndim() + right.ndim() > max_ndim) {
    throw ValueError("outer: an array has at most ", max_ndim, " axes, not ",
                     left.ndim() + right.ndim());
  }
  Layout spread = left.layout();
  for (int axis = 0; axis < right.ndim(); ++axis) spread.add_axis(1, 0);
  const std::array operands{wrap(left.view(std::move(spread))), wrap(right.view(right.layout()))};

  std::vector<PyObject*> arguments(call.arguments, call.arguments + 2 + call.keyword_count());
  arguments[0] = operands[0].ptr();
  arguments[1] = operands[1].ptr();
  return call_natively(ufunc_object(self), {arguments.data(), 2, call.keywords});
}

PyObject* outer(PyObject* self, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) {
  const Call call{arguments, count, keywords};
  const auto natively = [&] {
    binary_ufunc(self, "outer");
    if (count != 2) throw TypeError("outer() takes 2 positional arguments, but was given ", count);
    return outer_natively(self, call);
  };
  return natively_or(natively, [&] {
    const std::string name(ufunc_object(self).ufunc->name);
    return call_numpy(name + ".outer", import_from("numpy", name.c_str()).attr("outer"), call);
  });
}

}  // namespace

void define_ufunc_methods(PyTypeObject* type) {
  define_method(
      type,
      "reduce(self, array, axis=0, dtype=None, out=None, keepdims=False, initial=None, "
      "where=True)",
      "Folds an array along some axes with this operation.",
      [](nb::handle self, const Array& array, const Axes& axes, Type dtype, const Output& out,
         bool keepdims, const std::optional<Number>& initial, const MaskArgument& where) {
        return fold(self, "reduce", array, out,
                    {axes, dtype, nullptr, keepdims, initial, where.get()}, reduce);
      });
  define_method(
      type, "accumulate(self, array, axis=0, dtype=None, out=None)",
      "The running results of this operation along an axis.",
      [](nb::handle self, const Array& array, const Axes& axes, Type dtype, const Output& out) {
        return fold(self, "accumulate", array, out, {axes, dtype}, accumulate);
      });
  define_method(type, "reduceat(self, array, indices, axis=0, dtype=None, out=None)",
                "Folds along an axis from each index up to the next.",
                [](nb::handle self, const Array& array, nb::handle indices, const Axes& axes,
                   Type dtype, const Output& out) {
                  const Array starts = to_array(indices, DType::int64);
                  return fold(self, "reduceat", array, out, {axes, dtype},
                              [&](const Op& op, const Array& terms, const ReduceOptions& options) {
                                return reduce_at(op, terms, starts, options);
                              });
                });
  define_method(type, "at(self, a, indices, b=None, /)",
                "Applies this operation in place at each index, as often as that is given.",
                [](nb::handle self, nb::handle target, nb::handle key, nb::handle second) {
                  apply_at(self, target, key, second);
                });
  static PyMethodDef method =
      fast_method("outer", outer,
                  "outer($self, A, B, /, **kwargs)\n--\n\n"
                  "Applies this operation to each element of `A` with each of `B`.");
  nb::setattr(reinterpret_cast<PyObject*>(type), method.ml_name,
              checked(PyDescr_NewMethod(type, &method)));
}

}  // namespace plait::python
