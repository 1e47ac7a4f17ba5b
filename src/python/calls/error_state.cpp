#include "python/calls/error_state.h"

#include <algorithm>
#include <array>
#include <string>

#include "array/tracing/tracing.h"
#include "array/write.h"
#include "ops/typing.h"
#include "python/calls/definitions.h"
#include "python/shutdown.h"

namespace plait::python {
namespace {

using Operands = std::span<const Operand>;

/// plait's own Python code computes values that it then discards, such as both sides of a `where`.
bool is_called_by_plait() {
  PyObject* const globals = PyEval_GetGlobals();
  PyObject* const name = globals != nullptr ? PyDict_GetItemString(globals, "__name__") : nullptr;
  return name != nullptr && PyUnicode_Check(name) &&
         std::string_view(nb::borrow<nb::str>(name).c_str()).starts_with("plait.");
}

bool are_scalars(Operands operands) {
  return std::ranges::all_of(operands,
                             [](Operand x) { return !x.is_array() || x.array().is_scalar(); });
}

/// NumPy's `**` calls other ufuncs for two exponents.
std::string_view name_of_symbol(const Op& op, Operands operands) {
  if (op.name != "power" || operands[1].is_array()) return op.name;
  const std::complex<double> exponent = operands[1].number().complex();
  return exponent == 0.5 ? "sqrt" : (exponent == -1.0 ? "reciprocal" : op.name);
}

/// Runs a statement into a stand-in for `out`, which is written only if `check` then returns.
Array checked_before_writing(const Array* out, FunctionRef<Array(const Array*)> run,
                             FunctionRef<void(const Array&)> check) {
  const std::optional<Array> stand_in =
      out != nullptr ? std::optional(stand_in_for(*out)) : std::nullopt;
  Array result = run(stand_in ? &*stand_in : nullptr);
  check(result);
  if (out == nullptr) return result;
  assign(*out, result);
  return *out;
}

}  // namespace

FloatErrors look_up_watched_errors() {
  PyObject* value = nullptr;
  checked(PyContextVar_Get(asked_errors, nullptr, &value));
  const auto errors = static_cast<FloatErrors>(PyLong_AsLong(nb::steal(value).ptr()));
  return errors == 0 || is_tracing_for_jit() || is_called_by_plait() ? 0 : errors;
}

void report_errors(FloatErrors errors, std::string_view name) {
  if (errors == 0) return;
  call_python(import_from("plait._functions.error_state", "report"), nb::int_(errors),
              nb::str(name.data(), name.size()));
}

Array stand_in_for(const Array& out) {
  check_writable(out);
  return copy(out);
}

FloatErrors judge_apply(const Op& op, Operands operands, const ApplyOptions& options,
                        const Array& result) {
  const FloatErrors watched = watched_errors();
  std::array<OperandType, max_arity> types;
  std::ranges::transform(operands, types.begin(), &Operand::type);
  const DType input = resolve(op, {types.data(), operands.size()}, options.dtype).inputs[0];
  for (const Operand operand : operands) {
    report_errors(errors_in_cast(operand, input, watched), "cast");
  }
  return errors_in_apply(op, operands, options, result, watched);
}

Array apply_and_report(const Op& op, Operands operands, const ApplyOptions& options,
                       Spelling spelling) {
  const auto run = [&](const Array* out) {
    ApplyOptions redirected = options;
    redirected.out = out;
    return plait::apply(op, operands, redirected);
  };
  return checked_before_writing(options.out, run, [&](const Array& result) {
    const FloatErrors errors = judge_apply(op, operands, options, result);
    if (spelling == Spelling::ufunc) return report_errors(errors, op.name);
    if (!are_scalars(operands)) return report_errors(errors, name_of_symbol(op, operands));
    report_errors(errors | errors_in_scalar_arithmetic(op, operands, result),
                  concat("scalar ", op.name));
  });
}

Array watched_fold(const Fold& fold, FunctionRef<Array(const Array*)> run) {
  const FloatErrors watched = watched_errors();
  if (watched == 0) return run(fold.out);
  return checked_before_writing(fold.out, run, [&](const Array& result) {
    report_errors(errors_in_fold(fold.op, fold.operands, result, watched), fold.name);
  });
}

void define_error_state(nb::module_& module) {
  define_function(module, "_watch_errors(variable, /)",
                  "From now on, reports the errors whose bits are set in a context variable.",
                  [](nb::handle variable) {
                    if (!PyContextVar_CheckExact(variable.ptr()) ||
                        !PyLong_Check(variable.attr("get")().ptr())) {
                      throw TypeError("expected a ContextVar of an int, not ", repr_of(variable));
                    }
                    if (asked_errors == nullptr) asked_errors = variable.inc_ref().ptr();
                  });
}

}  // namespace plait::python
