/// Has a registered operation run on the device of its arrays.
#include <plait/ffi/containers.h>

#include "array/abi/registration.h"
#include "array/placement.h"

namespace plait {
namespace {

void add_arrays(OperandDevices& devices, ffi::AnyView argument) {
  if (const Array* array = array_in(argument)) return devices.add(*array);
  if (const std::optional<ffi::List> list = argument.try_as<ffi::List>()) {
    for (const ffi::Any& item : *list) {
      if (const Array* array = array_in(item)) devices.add(*array);
    }
  }
}

PlaitError* call_placed(const PlaitFunction* self, const PlaitValue* arguments, int32_t count,
                        PlaitValue* result) {
  const PlaitFunction& inner = static_cast<const ffi::Function*>(self->context)->raw();
  if (!accelerators_in_use) return inner.call(&inner, arguments, count, result);
  try {
    OperandDevices devices(inner.signature.name);
    for (int32_t i = 0; i < count; ++i) add_arrays(devices, ffi::AnyView(arguments[i]));
    const OnDevice there(devices.common());
    return inner.call(&inner, arguments, count, result);
  } catch (...) {
    return ffi::current_error();
  }
}

}  // namespace

void register_placed(const ffi::Function& function) {
  const PlaitSignature& signature = function.raw().signature;
  const auto finalize = [](void* context) { delete static_cast<ffi::Function*>(context); };
  const ffi::Any placed = ffi::Any::result_of(plait_function_new, &signature, call_placed,
                                              new ffi::Function(function), +finalize);
  ffi::register_function(signature.name, placed.as<ffi::Function>());
}

}  // namespace plait
