/// The built-in types, and how the library makes objects of them.
#pragma once

#include <plait/ffi/function.h>

#include <cstdint>
#include <string_view>

namespace plait::ffi {

/// They are constants, and so may be used during static initialisation.
extern const PlaitType builtin_types[PLAIT_TYPE_OPAQUE + 1];

inline const PlaitType* builtin_type(int32_t index) { return &builtin_types[index]; }

/// The `Owner` that derives from `Structure`, one of the C ABI's, whose header this is.
template <class Owner, class Structure>
Owner* owner_of(const PlaitObject* header) {
  return static_cast<Owner*>(reinterpret_cast<Structure*>(const_cast<PlaitObject*>(header)));
}

/// The header for a new object that `delete` destroys.
template <class Owner, class Structure>
PlaitObject new_header(int32_t type_index) {
  return {1, builtin_type(type_index),
          [](PlaitObject* self) { delete owner_of<Owner, Structure>(self); }};
}

inline PlaitValue value_of(const PlaitObject* object) {
  return AnyView::of(Object::from_header(object)).raw();
}

/// An owned string, of any length.
PlaitValue new_string(std::string_view text);

/// The method runs with the engine lock.
template <class Method>
void add_builtin_method(int32_t type_index, const char* name, Method method) {
  const Function function(name, method, {.lock = Lock::held}, {});
  const PlaitMember member{name, PLAIT_METHOD, &function.raw(), nullptr};
  check(plait_type_add_member(builtin_type(type_index), &member));
}

}  // namespace plait::ffi
