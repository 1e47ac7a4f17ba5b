/// The type `ufunc`, with an instance for each element-wise operation that users can call, and the
/// hook through which NumPy's own ufuncs reach them.
#include "python/functions/ufuncs.h"

#include <Python.h>
#include <structmember.h>

#include <array>
#include <deque>

#include "array/functions/float_parts.h"
#include "python/bindings.h"
#include "python/calls/definitions.h"
#include "python/calls/placing.h"

namespace plait::python {
namespace {

PyTypeObject* ufunc_type = nullptr;

/// A dict from NumPy's ufuncs to plait's functions for them.
PyObject* counterparts = nullptr;

const Ufunc& ufunc_of(nb::handle self) { return *ufunc_object(self).ufunc; }
nb::str to_str(std::string_view text) { return nb::str(text.data(), text.size()); }

nb::object numpy_namesake(nb::handle self) {
  return nb::module_::import_("numpy").attr(to_str(ufunc_of(self).name));
}

std::string signature_text(const Ufunc& ufunc) {
  PLAIT_INVARIANT(ufunc.arity == 1 || ufunc.arity == 2);
  return concat(
      ufunc.name, ufunc.arity == 1 ? "(x" : "(x1, x2",
      ufunc.results.size() == 1 ? ", /, out=None, *" : ", out1=None, out2=None, /, *, out=None",
      ", where=True, casting='same_kind', order='K', dtype=None, subok=True, "
      "signature=None)");
}

PyObject* call_ufunc(PyObject* self, PyObject* const* arguments, size_t count, PyObject* keywords) {
  const Call call{arguments, PyVectorcall_NARGS(count), keywords};
  const auto placed = [&] {
    const CallDevice there(ufunc_of(self).name,
                           std::span(arguments, call.positional_count + call.keyword_count()));
    return there.place(call_natively(ufunc_object(self), call));
  };
  return natively_or(placed,
                     [&] { return call_numpy(ufunc_of(self).name, numpy_namesake(self), call); });
}

template <nb::object (*get)(const Ufunc&)>
PyObject* get_property(PyObject* self, void* /*closure*/) {
  return guarded([self] { return get(ufunc_of(self)); });
}

nb::object name_of(const Ufunc& ufunc) { return to_str(ufunc.name); }
nb::object doc_of(const Ufunc& ufunc) {
  return to_str(concat(signature_text(ufunc), "\n\n", ufunc.doc));
}
nb::object input_count(const Ufunc& ufunc) { return nb::int_(ufunc.arity); }
nb::object output_count(const Ufunc& ufunc) { return nb::int_(ufunc.results.size()); }

/// An attribute of NumPy's ufunc, whose types this one takes too, natively or by handing them over.
template <OpName name>
PyGetSetDef borrowed_property(const char* doc) {
  const getter get = [](PyObject* self, void* /*closure*/) {
    return guarded([self]() -> nb::object { return numpy_namesake(self).attr(name.letters); });
  };
  return {name.letters, get, {}, doc, {}};
}

PyObject* represent(PyObject* self) {
  return guarded([self] { return to_str(concat("<ufunc '", ufunc_of(self).name, "'>")); });
}

void make_ufunc_type() {
  static std::array<PyMemberDef, 2> members{
      {{"__vectorcalloffset__", T_PYSSIZET, offsetof(UfuncObject, call), READONLY, {}}}};
  static auto properties = std::to_array<PyGetSetDef>({
      {"__name__", get_property<name_of>, {}, {}, {}},
      {"__doc__", get_property<doc_of>, {}, {}, {}},
      {"nin", get_property<input_count>, {}, "The number of inputs.", {}},
      {"nout", get_property<output_count>, {}, "The number of outputs.", {}},
      borrowed_property<"__class__">("NumPy's, so that libraries such as pandas know a ufunc."),
      borrowed_property<"nargs">("The number of inputs and outputs."),
      borrowed_property<"identity">("What a reduction of no elements gives, or None."),
      borrowed_property<"signature">("None, since it works element by element."),
      borrowed_property<"types">("The types of its loops, as in 'dd->d'."),
      borrowed_property<"ntypes">("The number of its loops."),
      borrowed_property<"resolve_dtypes">("Finds the dtypes that a call would use."),
      {},
  });
  Slots slots;
  slots.add(Py_tp_members, members.data());
  slots.add(Py_tp_getset, properties.data());
  slots.add(Py_tp_call, PyVectorcall_Call);
  slots.add(Py_tp_repr, represent);
  ufunc_type = std::move(slots).make_type(
      "plait.ufunc", sizeof(UfuncObject),
      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_DISALLOW_INSTANTIATION);

  define_method(ufunc_type, "__reduce__(self)", "The name, for `pickle`.",
                [](nb::handle self) { return name_of(ufunc_of(self)); });
  define_ufunc_methods(ufunc_type);
}

/// One for each operation that users can call, and those that are made of others.
std::deque<Ufunc> all_ufuncs() {
  const Op* const quotient = &op<"floor_divide">();
  const Op* const rest = &op<"remainder">();
  std::deque<Ufunc> ufuncs{
      {"divmod", 2, "The quotient, rounded down, and the remainder.", {{quotient}, {rest}}},
      {"frexp",
       1,
       "The mantissa and the power of two.",
       {{nullptr, mantissa}, {nullptr, exponent}}},
      {"ldexp",
       2,
       "The first times two to the power of the second.",
       {{&op<"binary_scale">(), ldexp}}},
      {"modf",
       1,
       "The fractional and the whole part.",
       {{&op<"fraction">()}, {nullptr, whole_part}}},
  };
  for (const Op& op : all_ops()) {
    if (!op.doc.empty()) ufuncs.push_back({op.name, op.arity, op.doc, {{&op}}});
  }
  for (Ufunc& ufunc : ufuncs) ufunc.signature = Signature(signature_text(ufunc));
  return ufuncs;
}

nb::object make_ufunc(const Ufunc& ufunc) {
  nb::object result = checked(PyType_GenericAlloc(ufunc_type, 0));
  auto& object = *reinterpret_cast<UfuncObject*>(result.ptr());
  object.call = call_ufunc;
  object.ufunc = &ufunc;
  object.op = find_op(ufunc.name);
  return result;
}

/// `__array_ufunc__(ufunc, method, *inputs, **options)`.
PyObject* run_numpy_ufunc(PyObject* /*self*/, PyObject* const* arguments, Py_ssize_t count,
                          PyObject* keywords) {
  return guarded([&] {
    if (count < 2 || !PyUnicode_Check(arguments[1])) {
      throw TypeError("__array_ufunc__() needs a ufunc and the name of one of its methods");
    }
    const nb::handle ufunc = arguments[0];
    const std::string_view method = nb::borrow<nb::str>(arguments[1]).c_str();
    const Call call{arguments + 2, count - 2, keywords};
    if (const nb::handle ours = PyDict_GetItem(counterparts, ufunc.ptr())) {
      if (method == "__call__") return forward(ours, call);
      if (Py_IS_TYPE(ours.ptr(), ufunc_type)) return forward(ours.attr(arguments[1]), call);
    }
    const nb::str name(ufunc.attr("__name__"));
    if (method == "__call__") return call_numpy(name.c_str(), ufunc, call);
    return call_numpy(concat(name.c_str(), ".", method), ufunc.attr(arguments[1]), call);
  });
}

}  // namespace

void define_ufuncs(nb::module_& module) {
  make_ufunc_type();
  module.attr("ufunc") = nb::handle(reinterpret_cast<PyObject*>(ufunc_type));

  nb::dict ours;
  ours[import_from("numpy", "matmul")] = module.attr("matmul");
  static const std::deque<Ufunc>& ufuncs = *new std::deque(all_ufuncs());
  for (const Ufunc& ufunc : ufuncs) {
    const nb::object object = make_ufunc(ufunc);
    module.attr(to_str(ufunc.name)) = object;
    const Op* const op = ufunc_object(object).op;
    if (op != nullptr && !op->alias.empty()) module.attr(to_str(op->alias)) = object;
    ours[numpy_namesake(object)] = object;
  }
  counterparts = ours.release().ptr();

  static PyMethodDef hook = fast_method("__array_ufunc__", run_numpy_ufunc,
                                        "Runs NumPy's ufuncs in plait when they meet its arrays.");
  nb::setattr(reinterpret_cast<PyObject*>(array_type), hook.ml_name,
              checked(PyDescr_NewMethod(array_type, &hook)));
}

}  // namespace plait::python
