/// The type of jitted functions. A call that finds its trace in the cache runs no Python code.
#include <Python.h>
#include <structmember.h>

#include <array>
#include <memory>

#include "array/tracing/tracing.h"
#include "python/bindings.h"
#include "python/calls/definitions.h"
#include "python/numpy_api.h"
#include "python/transforms/call_key.h"
#include "python/transforms/leaves.h"
#include "transform/trace_cache.h"

namespace plait::python {
namespace {

struct Trace {
  CallKey key;
  Compiled compiled;
  Skeleton result;

  nb::object result_with(Arrays outputs) const {
    return result.structure().build(result.leaves_with(std::move(outputs), wrap_result));
  }
};

/// A replay returns all else as it was traced, so that must be something with no array inside it.
std::optional<Array> result_leaf(nb::handle leaf) {
  if (std::optional<Array> array = array_leaf(leaf)) return array;
  PyObject* const object = leaf.ptr();
  const bool is_plain = leaf.is_none() || PyArray_IsAnyScalar(object) ||
                        PyArray_DescrCheck(object) || PyType_Check(object) ||
                        PySlice_Check(object) || PyRange_Check(object) ||
                        nb::isinstance(leaf, nb::module_::import_("enum").attr("Enum"));
  if (is_plain) return std::nullopt;
  throw TypeError(
      "jit can't return a ", Py_TYPE(object)->tp_name,
      ", since any arrays in it would go stale. Return them in tuples, lists or dicts.");
}

struct Jitted {
  nb::object function;
  StaticArguments statics;
  TraceCache<Trace> cache = {};

  nb::object operator()(const Call& call) {
    if (is_transforming()) return forward(function, call);
    Arrays inputs;
    CallKey key(call, statics, inputs);
    const auto found = cache.find(
        [&key](const Trace& one) { return one.key.hash() == key.hash() && one.key == key; },
        inputs);
    return found ? found->result_with(found->compiled(inputs)) : trace(std::move(key), inputs);
  }

  nb::object trace(CallKey key, const Arrays& inputs) {
    Skeleton result;
    const auto run = [&](const Arrays& traced) {
      Arrays outputs;
      result.add(key.call(function, traced), outputs, result_leaf);
      return outputs;
    };
    Arrays outputs;
    Compiled compiled(run, inputs, outputs);
    const auto made = std::make_shared<const Trace>(
        Trace{std::move(key), std::move(compiled), std::move(result)});
    cache.offer(made, inputs);
    return made->result_with(std::move(outputs));
  }
};

struct JittedObject {
  PyObject header;
  vectorcallfunc call;
  PyObject* attributes;
  PyObject* weak_references;
  alignas(Jitted) std::array<std::byte, sizeof(Jitted)> room;

  Jitted& jitted() { return *std::launder(reinterpret_cast<Jitted*>(room.data())); }
};

PyTypeObject* jitted_type = nullptr;

JittedObject& parts_of(nb::handle self) { return *reinterpret_cast<JittedObject*>(self.ptr()); }

PyObject* call_jitted(PyObject* self, PyObject* const* arguments, size_t count,
                      PyObject* keywords) {
  return guarded(
      [&] { return parts_of(self).jitted()({arguments, PyVectorcall_NARGS(count), keywords}); });
}

PyObject* bind_to_instance(PyObject* self, PyObject* instance, PyObject* /*owner*/) {
  return instance == nullptr || instance == Py_None ? Py_NewRef(self)
                                                    : PyMethod_New(self, instance);
}

PyObject* represent(PyObject* self) {
  return PyUnicode_FromFormat("<jitted %R>", parts_of(self).jitted().function.ptr());
}

int traverse(PyObject* self, visitproc visit, void* arg) {
  const Jitted& jitted = parts_of(self).jitted();
  Py_VISIT(Py_TYPE(self));
  Py_VISIT(parts_of(self).attributes);
  Py_VISIT(jitted.function.ptr());
  for (const auto& trace : jitted.cache.entries()) {
    if (const int status = trace->key.traverse(visit, arg)) return status;
    if (const int status = trace->result.traverse(visit, arg)) return status;
  }
  return 0;
}

int clear(PyObject* self) {
  Jitted& jitted = parts_of(self).jitted();
  Py_CLEAR(parts_of(self).attributes);
  std::exchange(jitted.function, nb::none());
  jitted.cache.clear();
  return 0;
}

void deallocate(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  PyObject_GC_UnTrack(self);
  if (parts_of(self).weak_references != nullptr) PyObject_ClearWeakRefs(self);
  Py_CLEAR(parts_of(self).attributes);
  std::destroy_at(&parts_of(self).jitted());
  type->tp_free(self);
  Py_DECREF(type);
  DeferredReference::drop_released();
}

nb::object make_jitted(nb::handle function, nb::handle positions, nb::handle names) {
  StaticArguments statics{{}, checked(PyFrozenSet_New(names.ptr()))};
  for (const nb::handle position : positions) statics.positions.push_back(to_integer(position));

  // Nothing between the allocation and the construction can start the garbage collector.
  nb::object result = checked(PyType_GenericAlloc(jitted_type, 0));
  new (parts_of(result).room.data()) Jitted{nb::borrow(function), std::move(statics)};
  parts_of(result).call = call_jitted;
  return result;
}

PyTypeObject* make_jitted_type() {
  static auto members = std::to_array<PyMemberDef>({
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(JittedObject, call), READONLY, {}},
      {"__dictoffset__", T_PYSSIZET, offsetof(JittedObject, attributes), READONLY, {}},
      {"__weaklistoffset__", T_PYSSIZET, offsetof(JittedObject, weak_references), READONLY, {}},
      {},
  });
  static std::array<PyGetSetDef, 2> properties{
      {{"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict, {}, {}}}};
  Slots slots;
  slots.add(Py_tp_members, members.data());
  slots.add(Py_tp_getset, properties.data());
  slots.add(Py_tp_call, PyVectorcall_Call);
  slots.add(Py_tp_descr_get, bind_to_instance);
  slots.add(Py_tp_repr, represent);
  slots.add(Py_tp_traverse, traverse);
  slots.add(Py_tp_clear, clear);
  slots.add(Py_tp_dealloc, deallocate);
  return std::move(slots).make_type("plait._core.Jitted", sizeof(JittedObject),
                                    Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC |
                                        Py_TPFLAGS_HAVE_VECTORCALL |
                                        Py_TPFLAGS_DISALLOW_INSTANTIATION);
}

}  // namespace

void define_jitted(nb::module_& module) {
  jitted_type = make_jitted_type();
  module.attr("Jitted") = nb::handle(reinterpret_cast<PyObject*>(jitted_type));
  define_method(jitted_type, "clear_cache(self)", "Forgets every trace, and frees what they hold.",
                [](nb::handle self) { parts_of(self).jitted().cache.clear(); });
  module.def("make_jitted", make_jitted);
}

}  // namespace plait::python
