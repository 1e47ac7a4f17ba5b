#include "python/ffi_held.h"

#include <utility>

#include "array/registration.h"
#include "base/host.h"
#include "base/pooled.h"
#include "ffi/builtin.h"
#include "python/ffi_callbacks.h"

namespace plait::python {
namespace {

template <class Held>
void destroy(PlaitObject* header) {
  with_engine_lock([header] { Held::of(header)->release_later(); });
}

struct HeldObject final : DeferredReference, ffi::Object {
  HeldObject(nb::handle object, std::string remark)
      : DeferredReference(nb::borrow(object)), remark(std::move(remark)) {
    *header() = {1, ffi::builtin_type(PLAIT_TYPE_OPAQUE), python::destroy<HeldObject>};
  }

  static HeldObject* of(const ::PlaitObject* header) {
    return static_cast<HeldObject*>(from_header(header));
  }

  std::string remark;
};

struct HeldArray final : DeferredReference, ArrayObject, Pooled<HeldArray> {
  HeldArray(nb::handle object, const Array& array)
      : DeferredReference(nb::borrow(object)), ArrayObject(array, python::destroy<HeldArray>) {}

  static HeldArray* of(const ::PlaitObject* header) {
    return static_cast<HeldArray*>(from_header(header));
  }
};

struct HeldCallable final : DeferredReference, PlaitFunction, Pooled<HeldCallable> {
  explicit HeldCallable(nb::handle callable)
      : DeferredReference(nb::borrow(callable)),
        PlaitFunction{{1, ffi::builtin_type(PLAIT_TYPE_FUNCTION), destroy<HeldCallable>},
                      call_back,
                      call_back_named,
                      callable.ptr(),
                      {"callback", "", nullptr, PLAIT_VARIADIC, 0, "any", nullptr, 0}} {}

  static HeldCallable* of(const PlaitObject* header) {
    return ffi::owner_of<HeldCallable, PlaitFunction>(header);
  }
};

template <class Held>
Held* as_held(const ffi::Object& object) {
  return object.header()->destroy == destroy<Held> ? Held::of(object.header()) : nullptr;
}

/// Null for an object of some other language's.
const HeldObject* opaque_in(ffi::AnyView value) {
  return value.object() != nullptr ? as_held<HeldObject>(*value.object()) : nullptr;
}

std::optional<std::string> describe_opaque(ffi::AnyView value) {
  const HeldObject* const held = opaque_in(value);
  if (held == nullptr) return std::nullopt;
  const std::string type = Py_TYPE(held->object().ptr())->tp_name;
  return held->remark.empty() ? type : concat(type, " ", held->remark);
}

std::optional<double> number_in_opaque(ffi::AnyView value) {
  const HeldObject* const held = opaque_in(value);
  if (held == nullptr || !PyLong_Check(held->object().ptr())) return std::nullopt;
  const double nearest = PyLong_AsDouble(held->object().ptr());
  if (PyErr_Occurred() == nullptr) return nearest;
  PyErr_Clear();
  return std::nullopt;
}

}  // namespace

ffi::Any hold_object(nb::handle object, std::string remark) {
  return ffi::Ref<ffi::Object>::adopt(new HeldObject(object, std::move(remark)));
}

ffi::Any hold_array(nb::handle object, const Array& array) {
  return ffi::Ref<ffi::Object>::adopt(new HeldArray(object, array));
}

ffi::Any hold_callable(nb::handle callable) {
  return ffi::Any::adopt(ffi::value_of(&(new HeldCallable(callable))->header));
}

nb::handle held_by(const ffi::Object& object) {
  if (const auto* held = as_held<HeldArray>(object)) return held->object();
  if (const auto* held = as_held<HeldCallable>(object)) return held->object();
  if (const auto* held = as_held<HeldObject>(object)) return held->object();
  return {};
}

void release_argument(const ffi::Object& object) {
  // The caller holds the Python object too, so letting go of that runs no code.
  if (object.use_count() == 1) {
    if (auto* held = as_held<HeldArray>(object)) return delete held;
    if (auto* held = as_held<HeldCallable>(object)) return delete held;
  }
  object.release();
}

void add_opaque_methods() {
  ffi::add_builtin_method(PLAIT_TYPE_OPAQUE, "__describe__", describe_opaque);
  ffi::add_builtin_method(PLAIT_TYPE_OPAQUE, "__number__", number_in_opaque);
}

}  // namespace plait::python
