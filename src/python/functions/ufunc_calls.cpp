/// Calling a ufunc.
#include <array>
#include <optional>

#include "array/write.h"
#include "python/calls/error_state.h"
#include "python/calls/numpy_changes.h"
#include "python/calls/parameters.h"
#include "python/functions/ufuncs.h"

namespace plait::python {
namespace {

using Operands = std::span<const Operand>;

constexpr size_t max_results = 2;

template <class Use>
auto with_operands(int arity, PyObject* const* inputs, Use use) {
  const OperandArgument first(inputs[0]);
  if (arity == 1) return use(std::array<Operand, 1>{first});
  const OperandArgument second(inputs[1]);
  return use(std::array<Operand, 2>{first, second});
}

/// The outputs of a call, which may be given one by one or as a tuple.
std::array<nb::handle, max_results> split_outputs(const Ufunc& ufunc, const Arguments& arguments) {
  const int count = static_cast<int>(ufunc.results.size());
  const nb::handle first = arguments[ufunc.arity];
  if (count == 1) return {first, Py_None};
  const nb::handle second = arguments[ufunc.arity + 1];
  const nb::handle both = arguments[ufunc.arity + count];
  if (both.is_none()) return {first, second};
  if (both.is(Py_Ellipsis)) throw NotNative("a ufunc with out=...");
  if (!first.is_none() || !second.is_none()) {
    throw TypeError(ufunc.name, ": 'out' was given both by position and by keyword");
  }
  if (!PyTuple_Check(both.ptr())) throw TypeError("'out' must be a tuple, not ", repr_of(both));
  if (nb::len(both) != max_results) {
    throw ValueError("'out' must have exactly two entries, not ", nb::len(both));
  }
  return {PyTuple_GET_ITEM(both.ptr(), 0), PyTuple_GET_ITEM(both.ptr(), 1)};
}

/// Makes every result before it writes any, since an output may be an operand too.
nb::object compose(const Ufunc& ufunc, Operands operands, ApplyOptions options,
                   const std::array<const Output*, max_results>& outputs) {
  std::vector<Array> results;
  FloatErrors errors = 0;
  for (const Ufunc::Result& recipe : ufunc.results) {
    const Array* const out = outputs[results.size()]->get();
    const std::optional<Array> stand_in =
        out != nullptr ? std::optional(stand_in_for(*out)) : std::nullopt;
    options.out = stand_in ? &*stand_in : nullptr;
    results.push_back(recipe.compose != nullptr ? recipe.compose(operands, options)
                                                : plait::apply(*recipe.op, operands, options));
    if (recipe.op != nullptr && watched_errors() != 0) {
      errors |= judge_apply(*recipe.op, operands, options, results.back());
    }
  }
  report_errors(errors, ufunc.name);

  const auto deliver = [&](int index) {
    return outputs[index]->result_of([&] {
      if (const Array* const out = outputs[index]->get()) assign(*out, results[index]);
      return results[index];
    });
  };
  nb::object first = deliver(0);
  return results.size() == 1 ? first : nb::make_tuple(first, deliver(1));
}

nb::object call_with_options(const UfuncObject& object, const Call& call) {
  const Ufunc& ufunc = *object.ufunc;
  Arguments arguments;
  ufunc.signature.bind(nullptr, call, arguments);
  enum Option : uint8_t { signature = 1, subok, dtype, order, casting, where };  // From the end.
  const auto option = [&](Option which) {
    return arguments[ufunc.signature.parameter_count() - which];
  };

  if (!option(signature).is_none()) throw NotNative("a ufunc with a signature");
  const std::array<nb::handle, max_results> outputs = split_outputs(ufunc, arguments);
  const Output first(outputs[0]);
  const Output second(outputs[1]);
  const MaskArgument mask(option(where));
  const ApplyOptions options{first.get(), mask.get(),
                             to_parameter<std::optional<DType>>(option(dtype)),
                             to_casting(option(casting)), to_order(option(order))};
  return with_operands(ufunc.arity, arguments.values.data(), [&](Operands operands) {
    if (object.op == nullptr) return compose(ufunc, operands, options, {&first, &second});
    const Op& op = op_for(*object.op, operands, options.dtype);
    return first.result_of([&] { return watched_apply(op, operands, options, Spelling::ufunc); });
  });
}

}  // namespace

nb::object call_natively(const UfuncObject& object, const Call& call) {
  const Op* const op = object.op;
  if (op == nullptr || call.keywords != nullptr || call.positional_count != op->arity) {
    return call_with_options(object, call);
  }
  return new_array([&] {
    return with_operands(op->arity, call.arguments, [op](Operands operands) {
      return watched_apply(op_for(*op, operands), operands, {}, Spelling::ufunc);
    });
  });
}

}  // namespace plait::python
