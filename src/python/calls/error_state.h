/// Reports floating-point errors to a program that has asked for them with `errstate` or `seterr`.
/// A statement is then computed at once and judged, before anything that it writes is changed.
#pragma once

#include <initializer_list>
#include <span>
#include <string_view>

#include "array/functions/float_errors.h"
#include "base/function_ref.h"
#include "python/calls/boundary.h"

namespace plait::python {

void define_error_state(nb::module_& module);

/// The context variable that holds the errors asked for. It is null until a program first asks.
inline PyObject* asked_errors = nullptr;

FloatErrors look_up_watched_errors();

/// Those that the running statement must report.
inline FloatErrors watched_errors() {
  if (asked_errors == nullptr) [[likely]] {
    return 0;
  }
  return look_up_watched_errors();
}

/// Warns, raises or calls back, as the program asked. `name` is what NumPy calls the operation.
void report_errors(FloatErrors errors, std::string_view name);

/// A stand-in for `out`, to be assigned to it once nothing more can fail.
Array stand_in_for(const Array& out);

/// Reports the errors of the operands' casts, and returns those of `op` itself.
FloatErrors judge_apply(const Op& op, std::span<const Operand> operands,
                        const ApplyOptions& options, const Array& result);

/// Operators and ufuncs differ in their messages, and only operators on scalars mind wrapping.
enum class Spelling : uint8_t { ufunc, symbol };

Array apply_and_report(const Op& op, std::span<const Operand> operands, const ApplyOptions& options,
                       Spelling spelling);

/// `apply`, as a statement of the user's.
inline Array watched_apply(const Op& op, std::span<const Operand> operands,
                           const ApplyOptions& options, Spelling spelling) {
  if (watched_errors() == 0) return plait::apply(op, operands, options);
  return apply_and_report(op, operands, options, spelling);
}

/// A reduction, a scan or a product that repeats `op`.
struct Fold {
  std::string_view name;
  const Op& op;
  std::initializer_list<Operand> operands;
  const Array* out;
};

/// Calls `run` with the array that it must write to, if there is one.
Array watched_fold(const Fold& fold, FunctionRef<Array(const Array* out)> run);

inline Array watched_product(std::string_view name,
                             Array (*product)(const Array&, const Array&, const Array* out),
                             const Array& a, const Array& b, const Array* out) {
  if (watched_errors() == 0) return product(a, b, out);
  return watched_fold({name, op<"add">(), {a, b}, out},
                      [&](const Array* target) { return product(a, b, target); });
}

/// Call it before a cast that the user's statement asks for.
inline void watch_cast(Operand source, DType target) {
  if (const FloatErrors watched = watched_errors()) {
    report_errors(errors_in_cast(source, target, watched), "cast");
  }
}

}  // namespace plait::python
