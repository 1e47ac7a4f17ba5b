#include "python/ffi/objects.h"

#include <plait/ffi/function.h>

#include <array>
#include <unordered_map>

#include "python/ffi/values.h"
#include "python/shutdown.h"

namespace plait::python {
namespace {

class ObjectHandle;

/// It lives for ever.
struct State {
  nb::object attribute = checked(PyUnicode_InternFromString("_plait_handle"));
  nb::object base_class;
  nb::object make_instance;
  std::unordered_map<const ffi::Object*, ObjectHandle*> handles;
};

State* state = nullptr;

/// Python's reference to an object, which knows the instance that stands for it.
class ObjectHandle {
 public:
  explicit ObjectHandle(ffi::Object& object) : object_(&object) { state->handles[&object] = this; }
  ObjectHandle(const ObjectHandle&) = delete;
  ObjectHandle& operator=(const ObjectHandle&) = delete;

  ~ObjectHandle() {
    const auto entry = state->handles.find(object_.get());
    if (entry != state->handles.end() && entry->second == this) state->handles.erase(entry);
    const nb::error_scope keep_error;  // The object may call Python as it goes.
    object_ = nullptr;
    DeferredReference::drop_released();
  }

  ffi::Object& object() const { return *object_; }

  /// None if it has gone.
  nb::object instance() const { return instance_.is_valid() ? instance_() : nb::none(); }

  /// Instances of `int` and `tuple` take no weak references, so those aren't found again.
  void set_instance(nb::handle instance) {
    const bool takes_one = PyType_SUPPORTS_WEAKREFS(Py_TYPE(instance.ptr())) != 0;
    instance_ = takes_one ? nb::weakref(instance) : nb::object();
  }

 private:
  ffi::Ref<ffi::Object> object_;
  nb::object instance_;
};

struct ObjectType {
  const PlaitType* type;
};

nb::object wrap_type(const PlaitType* type) {
  return type != nullptr ? nb::cast(ObjectType{type}) : nb::none();
}

nb::object wrap_member_function(const PlaitFunction* function) {
  return function != nullptr ? to_python(ffi::Function(function)) : nb::none();
}

nb::list members_of(ObjectType type) {
  constexpr std::array kinds{"field", "read-only field", "property", "method", "static method"};
  nb::list members;
  for (size_t i = 0; const PlaitMember* member = plait_type_member(type.type, i); ++i) {
    members.append(nb::make_tuple(member->name, kinds.at(member->kind),
                                  wrap_member_function(member->function),
                                  wrap_member_function(member->setter)));
  }
  return members;
}

void attach(nb::handle_t<ObjectHandle> handle, nb::handle instance) {
  checked(PyObject_GenericSetAttr(instance.ptr(), state->attribute.ptr(), handle.ptr()));
  nb::inst_ptr<ObjectHandle>(handle)->set_instance(instance);
}

}  // namespace

nb::object wrap_object(ffi::Object& object) {
  if (const auto entry = state->handles.find(&object); entry != state->handles.end()) {
    nb::object instance = entry->second->instance();
    if (!instance.is_none() && object_in(instance) == &object) return instance;
  }
  const nb::object handle = nb::inst_alloc(nb::type<ObjectHandle>());
  new (nb::inst_ptr<ObjectHandle>(handle)) ObjectHandle(object);
  nb::inst_mark_ready(handle);
  return call_python(state->make_instance, handle);
}

ffi::Object* object_in(nb::handle instance) {
  auto* const base = reinterpret_cast<PyTypeObject*>(state->base_class.ptr());
  if (base == nullptr || !PyObject_TypeCheck(instance.ptr(), base)) return nullptr;
  const nb::object handle =
      nb::steal(PyObject_GenericGetAttr(instance.ptr(), state->attribute.ptr()));
  if (handle.is_valid() && handle.type().is(nb::type<ObjectHandle>())) {
    return &nb::inst_ptr<ObjectHandle>(handle)->object();
  }
  PyErr_Clear();
  throw TypeError("this ", Py_TYPE(instance.ptr())->tp_name,
                  " has no object, since plait.ffi.Object.__init__ has not run on it");
}

void define_ffi_objects(nb::module_& module) {
  state = new State;
  nb::class_<ObjectType>(module, "ObjectType", "A type of the packed-function system.")
      .def_prop_ro("index", [](ObjectType self) { return self.type->index; })
      .def_prop_ro("key", [](ObjectType self) { return self.type->key; })
      .def_prop_ro("parent", [](ObjectType self) { return wrap_type(self.type->parent); })
      .def("members", members_of);
  nb::class_<ObjectHandle>(module, "ObjectHandle", "A reference to an object of such a type.")
      .def_prop_ro(
          "address",
          [](const ObjectHandle& self) { return reinterpret_cast<uintptr_t>(&self.object()); })
      .def_prop_ro("type",
                   [](const ObjectHandle& self) { return wrap_type(&self.object().type()); })
      .def_prop_ro("type_index",
                   [](const ObjectHandle& self) { return self.object().type().index; })
      .def("attach", attach);
  module.def("find_object_type", [](const char* key) { return wrap_type(plait_type_find(key)); });
  module.def("set_object_class", [](nb::type_object base_class, nb::callable make_instance) {
    state->base_class = std::move(base_class);
    state->make_instance = std::move(make_instance);
  });
}

}  // namespace plait::python
