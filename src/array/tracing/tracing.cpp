#include "array/tracing/tracing.h"

#include "array/placement.h"
#include "array/tracing/dry_run.h"
#include "array/tracing/record.h"
#include "array/tracing/trace.h"
#include "base/error.h"
#include "base/host.h"

namespace plait {

Array untraced(const Array& array, std::string_view call, Reading reading) {
  if (!array.is_traced()) return array;
  if (is_hollow(array)) throw NeedsValues(call, " needs the values of an array");
  const Levels levels = levels_of(array);
  const auto refuse = [&](std::string_view why) {
    const std::string line = host().source_line();
    throw TypeError(call, line.empty() ? "" : " at ", line, " needs the values of a ",
                    array.dtype(), " array of shape ", array.shape(), why);
  };
  if ((levels & Level::running(Level::Kind::jit)) != 0) {
    refuse(
        " that jit is tracing, and they may differ on the next call. Use plait.where in place of a "
        "branch, make the argument static with static_argnums, or move this out of the function.");
  }
  if ((levels & Level::running(Level::Kind::batch)) != 0) {
    refuse(
        " that vmap is tracing, and they differ across the batch. Use plait.where in place of a "
        "branch, or move this out of the function.");
  }
  if (levels != 0 && reading == Reading::number && is_inexact(array.dtype())) {
    refuse(
        " that is being differentiated, and would drop its derivative. Use plait's own functions, "
        "or pass the array through plait.stop_gradient first.");
  }
  Array result(array.value());
  result.set_scalar(array.is_scalar());
  result.set_weak(array.is_weak());
  return result;
}

Array concrete(const Array& array, std::string_view call, Reading reading) {
  Array result = untraced(array, call, reading);
  return result.device() == nullptr ? result : to_device(result, nullptr);
}

Number concrete_number(const Array& array, std::string_view call, Reading reading) {
  return Number::load(concrete(array, call, reading).data(), array.dtype());
}

void refuse_if_traced(const Array& array, std::string_view call) {
  if (!array.is_traced()) return;
  untraced(array, call, Reading::number);
  throw TypeError(call, " can't see the bytes of an array that is being differentiated. Pass it ",
                  "through plait.stop_gradient first.");
}

bool is_abstract(const Array& array) {
  return array.is_traced() && (levels_of(array) & ~Level::running(Level::Kind::derivative)) != 0;
}

bool is_differentiated(const Array& array) {
  return array.is_traced() && (levels_of(array) & Level::running(Level::Kind::derivative)) != 0;
}

Array without_derivatives(const Array& array) {
  if (!array.is_traced()) return array;
  return with_levels(array, 0, Level::running(Level::Kind::derivative));
}

void persist(const Array& array) {
  const Level* const jit = Level::jit();
  if (jit != nullptr && array.storage().birth() < jit->id().start) return;
  if (array.is_traced()) {
    throw ValueError("state that is to outlast a call must start from constants");
  }
  array.storage().set_birth(0);
}

}  // namespace plait
