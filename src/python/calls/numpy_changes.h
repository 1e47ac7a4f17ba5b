/// The flags of `plait/_numpy_changes.py` that calls in C++ follow.
#pragma once

#include <optional>
#include <span>

#include "array/elementwise.h"
#include "python/calls/boundary.h"

namespace plait::python {

struct NumpyChanges {
  bool numbers_are_weak_in_outer_and_at = false;
  bool positive_takes_bools = false;

  static NumpyChanges of_installed_version() {
    const auto flag = [](const char* name) {
      return import_from("plait._numpy_changes", name).is(Py_True);
    };
    return {flag("NUMBERS_ARE_WEAK_IN_OUTER_AND_AT"), flag("POSITIVE_TAKES_BOOLS")};
  }
};

/// Set when the module is imported.
inline NumpyChanges numpy_changes;

/// The operation that does what the installed NumPy's `called` does. `positive` has no kernel for
/// bools, and `absolute` leaves them as they are.
inline const Op& op_for(const Op& called, std::span<const Operand> operands,
                        std::optional<DType> requested = {}) {
  const bool stands_in = operands.size() == 1 && numpy_changes.positive_takes_bools &&
                         requested.value_or(operands[0].type().dtype) == DType::boolean &&
                         &called == &op<"positive">();
  return stands_in ? op<"absolute">() : called;
}

}  // namespace plait::python
