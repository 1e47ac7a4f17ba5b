#include "python/ffi/function.h"

#include <structmember.h>

#include <algorithm>
#include <array>
#include <memory>
#include <new>
#include <string_view>
#include <utility>

#include "base/small_vector.h"
#include "ffi/messages.h"
#include "python/bindings.h"
#include "python/calls/definitions.h"
#include "python/ffi/errors.h"
#include "python/ffi/held.h"
#include "python/ffi/values.h"

namespace plait::python {
namespace {

/// A call with more arguments than this allocates.
constexpr int inline_arguments = 8;

struct FunctionObject {
  PyObject header;
  vectorcallfunc vectorcall;
  PyObject* weak_references;
  ffi::Function function;
};

PyTypeObject* function_type = nullptr;

FunctionObject& function_object(nb::handle self) {
  return *reinterpret_cast<FunctionObject*>(self.ptr());
}

const ffi::Function& function_of(nb::handle self) { return function_object(self).function; }

/// The declared type of an argument, or nothing. Those after `positional` go by `keywords`.
std::string_view type_wanted(const PlaitSignature& signature, int32_t index, int32_t positional,
                             nb::handle keywords) {
  for (int32_t i = 0; i < signature.parameter_count; ++i) {
    const PlaitParameter& parameter = signature.parameters[i];
    const auto has_its_name = [&] {
      PyObject* const keyword = PyTuple_GET_ITEM(keywords.ptr(), index - positional);
      return parameter.name != nullptr && nb::handle(keyword).equal(nb::str(parameter.name));
    };
    if (index < positional ? i == index : has_its_name()) return parameter.type;
  }
  return {};
}

bool is_plain_too(PyObject* object) {
  return PyUnicode_Check(object) || PyBytes_Check(object) || PyLong_Check(object) ||
         PyFloat_Check(object) || PyTuple_Check(object);
}

bool is_plain(std::string_view type) {
  constexpr auto plain = std::to_array<std::string_view>(
      {"str", "bytes", "int", "uint", "float", "list", "tuple", "dtype", "device"});
  return std::ranges::count(plain, ffi::family_of(type)) > 0;
}

class PackedArguments {
 public:
  explicit PackedArguments(int32_t count)
      : overflow_(count > inline_arguments ? new PlaitValue[count] : nullptr),
        first_(overflow_ ? overflow_.get() : inline_.data()),
        end_(first_) {}
  PackedArguments(const PackedArguments&) = delete;
  PackedArguments& operator=(const PackedArguments&) = delete;
  ~PackedArguments() {
    for (const PlaitValue* value = first_; value != end_; ++value) release(*value);
  }

  /// Returns false, having added nothing, unless the object is an array that is cheap to lend.
  bool add_lent(nb::handle object) {
    const ffi::Object* const lent = lend_elements(object);
    if (lent != nullptr) *end_++ = ffi::AnyView::of(lent).raw();
    return lent != nullptr;
  }

  void add(nb::handle object) {
    *end_ = to_value(object);
    ++end_;
  }

  bool ends_in_registered_object() const {
    const PlaitValue& last = end_[-1];
    return last.kind == PLAIT_OBJECT && last.as.object->type->index >= PLAIT_FIRST_REGISTERED_TYPE;
  }

  void replace_last(const PlaitValue& value) { release(std::exchange(end_[-1], value)); }

  const PlaitValue* values() const { return first_; }

 private:
  static void release(const PlaitValue& value) {
    if (value.kind == PLAIT_OBJECT) release_argument(*ffi::Object::from_header(value.as.object));
  }

  std::array<PlaitValue, inline_arguments> inline_;
  std::unique_ptr<PlaitValue[]> overflow_;
  PlaitValue* first_;
  PlaitValue* end_;
};

[[gnu::noinline]] PlaitError* call_with_names(const PlaitFunction& function,
                                              const PlaitValue* values, int32_t count,
                                              nb::handle keywords, PlaitValue* result) {
  SmallVector<const char*, inline_arguments> names;
  for (const nb::handle keyword : nb::borrow<nb::tuple>(keywords)) {
    names.push_back(PyUnicode_AsUTF8(keyword.ptr()));
    if (names.back() == nullptr) throw_python_error();
  }
  return plait_call_named(&function, values, count, names.data(), names.size(), result);
}

PlaitError* pack_and_call(const PlaitFunction& function, PyObject* const* given, int32_t count,
                          PyObject* keywords, PlaitValue* result) {
  const int32_t positional = count;
  const int32_t declared = std::min(count, function.signature.parameter_count);
  if (keywords != nullptr) count += static_cast<int32_t>(PyTuple_GET_SIZE(keywords));
  const PlaitParameter* const parameters = function.signature.parameters;
  PackedArguments arguments(count);
  for (int32_t i = 0; i < count; ++i) {
    const bool wants_elements = i < declared && (parameters[i].flags & PLAIT_WANTS_ELEMENTS) != 0;
    if (wants_elements && arguments.add_lent(given[i])) continue;
    arguments.add(given[i]);
    // An object that is a `str` too, say, passes as that where a `str` is wanted.
    if (arguments.ends_in_registered_object() && is_plain_too(given[i]) &&
        is_plain(type_wanted(function.signature, i, positional, keywords))) {
      arguments.replace_last(to_plain_value(given[i]));
    }
  }
  if (keywords != nullptr) {
    return call_with_names(function, arguments.values(), count, keywords, result);
  }
  const PlaitCall entry = count == function.signature.parameter_count ? function.call : plait_call;
  return entry(&function, arguments.values(), count, result);
}

PyObject* call(PyObject* self, PyObject* const* given, size_t count_and_flag, PyObject* keywords) {
  return guarded([&]() -> nb::object {
    const auto count = static_cast<int32_t>(PyVectorcall_NARGS(count_and_flag));
    PlaitValue result{};
    PlaitError* const error =
        pack_and_call(function_of(self).raw(), given, count, keywords, &result);
    if (error == nullptr) return to_python(ffi::Any::adopt(result));
    set_python_error(*error);
    plait_release(&error->header);
    return {};
  });
}

void deallocate(PyObject* self) {
  if (function_object(self).weak_references != nullptr) PyObject_ClearWeakRefs(self);
  const nb::error_scope keep_error;  // What the function holds may call Python as it goes.
  std::destroy_at(&function_object(self).function);
  PyObject_Free(self);
  Py_DECREF(function_type);
  DeferredReference::drop_released();
}

/// In a class it is a method, as a Python function is.
PyObject* bind_to(PyObject* self, PyObject* instance, PyObject* /*owner*/) {
  const bool is_bound = instance != nullptr && instance != Py_None;
  return is_bound ? PyMethod_New(self, instance) : Py_NewRef(self);
}

PyObject* compare(PyObject* self, PyObject* other, int relation) {
  if (function_in(other) == nullptr || (relation != Py_EQ && relation != Py_NE)) {
    Py_RETURN_NOTIMPLEMENTED;
  }
  return PyBool_FromLong(function_of(self).same_as(function_of(other)) == (relation == Py_EQ));
}

Py_hash_t hash(PyObject* self) {
  return static_cast<Py_hash_t>(reinterpret_cast<uintptr_t>(&function_of(self).raw()) /
                                alignof(PlaitFunction));
}

PyObject* represent(PyObject* self) {
  return guarded([&] {
    const std::string text = ffi::describe_signature(function_of(self).signature());
    return checked(PyUnicode_FromFormat("<packed function %s>", text.c_str()));
  });
}

nb::object inspect_signature(const PlaitSignature& signature) {
  const nb::object parameter = import_from("inspect", "Parameter");
  nb::list parameters;
  if (signature.parameter_count == PLAIT_VARIADIC) {
    parameters.append(parameter("arguments", parameter.attr("VAR_POSITIONAL")));
  }
  for (int32_t i = 0; i < signature.parameter_count; ++i) {
    const auto& [name, type, default_value, flags] = signature.parameters[i];
    parameters.append(parameter(
        name != nullptr ? name : concat("argument", i + 1).c_str(),
        parameter.attr(name != nullptr ? "POSITIONAL_OR_KEYWORD" : "POSITIONAL_ONLY"),
        nb::arg("annotation") = type,
        nb::arg("default") = default_value != nullptr ? to_python(ffi::AnyView(*default_value))
                                                      : nb::object(parameter.attr("empty"))));
  }
  return import_from("inspect", "Signature")(parameters,
                                             nb::arg("return_annotation") = signature.result_type);
}

nb::object short_name(const PlaitSignature& signature) {
  const std::string_view name = signature.name;
  return nb::str(signature.name + (name.rfind('.') + 1));
}

nb::object full_name(const PlaitSignature& signature) { return nb::str(signature.name); }

nb::object doc(const PlaitSignature& signature) {
  return *signature.doc != 0 ? nb::object(nb::str(signature.doc)) : nb::none();
}

template <nb::object (*read)(const PlaitSignature&)>
PyGetSetDef attribute(const char* name) {
  const getter get = [](PyObject* self, void* /*closure*/) {
    return guarded([&] { return read(function_of(self).signature()); });
  };
  return {name, get, nullptr, nullptr, nullptr};
}

nb::object reduce(nb::handle self) {
  const char* const name = function_of(self).signature().name;
  const std::optional<ffi::Function> registered = ffi::find_function(name);
  if (!registered || !registered->same_as(function_of(self))) {
    throw TypeError("cannot pickle the function '", name,
                    "', as it is not registered by that name");
  }
  return nb::make_tuple(import_from("plait.ffi", "get_function"), nb::make_tuple(name));
}

PyTypeObject* make_type() {
  static std::array attributes{attribute<short_name>("__name__"),
                               attribute<full_name>("__qualname__"), attribute<doc>("__doc__"),
                               attribute<inspect_signature>("__signature__"), PyGetSetDef{}};
  static std::array<PyMemberDef, 3> offsets{
      {{"__vectorcalloffset__", T_PYSSIZET, offsetof(FunctionObject, vectorcall), READONLY,
        nullptr},
       {"__weaklistoffset__", T_PYSSIZET, offsetof(FunctionObject, weak_references), READONLY,
        nullptr}}};
  Slots slots;
  slots.add(Py_tp_call, PyVectorcall_Call);
  slots.add(Py_tp_dealloc, deallocate);
  slots.add(Py_tp_descr_get, bind_to);
  slots.add(Py_tp_getset, attributes.data());
  slots.add(Py_tp_hash, hash);
  slots.add(Py_tp_members, offsets.data());
  slots.add(Py_tp_repr, represent);
  slots.add(Py_tp_richcompare, compare);
  return std::move(slots).make_type("plait.ffi.Function", sizeof(FunctionObject),
                                    Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL |
                                        Py_TPFLAGS_METHOD_DESCRIPTOR |
                                        Py_TPFLAGS_DISALLOW_INSTANTIATION);
}

}  // namespace

nb::object wrap_function(ffi::Function function) {
  nb::object self = checked(PyType_GenericAlloc(function_type, 0));
  function_object(self).vectorcall = call;
  new (&function_object(self).function) ffi::Function(std::move(function));
  return self;
}

const ffi::Function* function_in(nb::handle object) {
  return Py_IS_TYPE(object.ptr(), function_type) ? &function_of(object) : nullptr;
}

void define_ffi_function(nb::module_& module) {
  function_type = make_type();
  define_method(function_type, "__reduce__(self)", "A registered function is pickled by its name.",
                [](nb::handle self) { return reduce(self); });
  define_method(function_type, "__deepcopy__(self, memo, /)", "A function never changes.",
                [](nb::handle self, nb::handle /*memo*/) { return nb::borrow(self); });
  // Python calls a type's methods without binding them only if the type can't change.
  function_type->tp_flags |= Py_TPFLAGS_IMMUTABLETYPE;
  module.attr("Function") = nb::handle(reinterpret_cast<PyObject*>(function_type));
}

}  // namespace plait::python
