/// The type `ufunc`, with an instance for each element-wise operation that users can call, and the
/// hook through which NumPy's own ufuncs reach them.
#include <Python.h>
#include <structmember.h>

#include <array>
#include <deque>

#include "array/elementwise.h"
#include "array/reduction.h"
#include "python/bindings.h"
#include "python/definitions.h"
#include "python/selection.h"

namespace plait::python {
namespace {

struct UfuncObject {
  PyObject header;
  vectorcallfunc call;
  const Op* op;
  const Signature* signature;
};

PyTypeObject* ufunc_type = nullptr;

/// A dict from NumPy's ufuncs to plait's functions for them.
PyObject* counterparts = nullptr;

const UfuncObject& ufunc_of(nb::handle self) { return *reinterpret_cast<UfuncObject*>(self.ptr()); }
nb::str to_str(std::string_view text) { return nb::str(text.data(), text.size()); }

nb::object numpy_namesake(nb::handle self) {
  return nb::module_::import_("numpy").attr(to_str(ufunc_of(self).op->name));
}

std::string signature_text(const Op& op) {
  PLAIT_INVARIANT(op.arity == 1 || op.arity == 2);
  return concat(op.name, op.arity == 1 ? "(x" : "(x1, x2",
                ", /, out=None, *, where=True, casting='same_kind', order='K', dtype=None, "
                "subok=True, signature=None)");
}

Array apply_to(const Op& op, PyObject* const* inputs, const ApplyOptions& options) {
  const OperandArgument first(inputs[0]);
  if (op.arity == 1) return apply(op, std::array<Operand, 1>{first}, options);
  const OperandArgument second(inputs[1]);
  return apply(op, std::array<Operand, 2>{first, second}, options);
}

nb::object call_with_options(const UfuncObject& ufunc, const Call& call) {
  Arguments arguments;
  ufunc.signature->bind(nullptr, call, arguments);
  enum Option : uint8_t { out, where, casting, order, dtype, subok, signature };
  const auto option = [&](Option which) { return arguments[ufunc.op->arity + which]; };

  if (!option(signature).is_none()) throw NotNative("a ufunc with a signature");
  const Output output(option(out));
  const MaskArgument mask(option(where));
  const ApplyOptions options{output.get(), mask.get(),
                             to_parameter<std::optional<DType>>(option(dtype)),
                             to_casting(option(casting)), to_order(option(order))};
  return output.result_of([&] { return apply_to(*ufunc.op, arguments.values.data(), options); });
}

PyObject* call_ufunc(PyObject* self, PyObject* const* arguments, size_t count, PyObject* keywords) {
  const Call call{arguments, PyVectorcall_NARGS(count), keywords};
  const Op& op = *ufunc_of(self).op;
  const auto run = [&] {
    const bool is_plain = keywords == nullptr && call.positional_count == op.arity;
    return is_plain ? new_array([&] { return apply_to(op, arguments, {}); })
                    : call_with_options(ufunc_of(self), call);
  };
  return natively_or(run, [&] { return call_numpy(op.name, numpy_namesake(self), call); });
}

Array reduce(const Op& op, const Array& array, const ReduceOptions& options) {
  if (op.name == "add") return sum(array, options);
  if (op.name == "multiply") return prod(array, options);
  if (!options.dtype) {
    if (op.name == "minimum") return min(array, options);
    if (op.name == "maximum") return max(array, options);
    if (op.name == "logical_and" && !options.initial) return all(array, options);
    if (op.name == "logical_or" && !options.initial) return any(array, options);
  }
  throw NotNative("plait has no such reduction by ", op.name);
}

/// Other methods, such as `outer`, run in NumPy, and other attributes are NumPy's.
PyObject* get_attribute(PyObject* self, PyObject* name) {
  PyObject* found = PyObject_GenericGetAttr(self, name);
  if (found != nullptr || PyErr_ExceptionMatches(PyExc_AttributeError) == 0 ||
      PyUnicode_GET_LENGTH(name) == 0 || PyUnicode_READ_CHAR(name, 0) == '_') {
    return found;
  }
  PyErr_Clear();
  return guarded([&] {
    nb::object attribute = numpy_namesake(self).attr(name);
    if (PyCallable_Check(attribute.ptr()) == 0) return attribute;
    const std::string title =
        concat(ufunc_of(self).op->name, ".", nb::borrow<nb::str>(name).c_str());
    return nb::cpp_function(
        [title, attribute](const nb::args& positional, const nb::kwargs& keywords) {
          return call_numpy(title, attribute, positional, keywords);
        });
  });
}

template <nb::object (*get)(const Op&)>
PyObject* get_property(PyObject* self, void* /*closure*/) {
  return guarded([self] { return get(*ufunc_of(self).op); });
}

nb::object name_of(const Op& op) { return to_str(op.name); }
nb::object doc_of(const Op& op) { return to_str(concat(signature_text(op), "\n\n", op.doc)); }
nb::object input_count(const Op& op) { return nb::int_(op.arity); }
nb::object output_count(const Op& /*op*/) { return nb::int_(1); }

PyObject* represent(PyObject* self) {
  return guarded([self] { return to_str(concat("<ufunc '", ufunc_of(self).op->name, "'>")); });
}

void make_ufunc_type() {
  static std::array<PyMemberDef, 2> members{
      {{"__vectorcalloffset__", T_PYSSIZET, offsetof(UfuncObject, call), READONLY, {}}}};
  static auto properties = std::to_array<PyGetSetDef>({
      {"__name__", get_property<name_of>, {}, {}, {}},
      {"__doc__", get_property<doc_of>, {}, {}, {}},
      {"nin", get_property<input_count>, {}, "The number of inputs.", {}},
      {"nout", get_property<output_count>, {}, "The number of outputs.", {}},
      {},
  });
  Slots slots;
  slots.add(Py_tp_members, members.data());
  slots.add(Py_tp_getset, properties.data());
  slots.add(Py_tp_call, PyVectorcall_Call);
  slots.add(Py_tp_getattro, get_attribute);
  slots.add(Py_tp_repr, represent);
  ufunc_type = std::move(slots).make_type(
      "plait.ufunc", sizeof(UfuncObject),
      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_DISALLOW_INSTANTIATION);

  define_method(ufunc_type, "__reduce__(self)", "The name, for `pickle`.",
                [](nb::handle self) { return name_of(*ufunc_of(self).op); });
  define_method(ufunc_type,
                "reduce(self, array, axis=0, dtype=None, out=None, keepdims=False, initial=None, "
                "where=True)",
                "Folds an array along some axes with this operation.",
                [](nb::handle self, const Array& array, const std::optional<Dims>& axes,
                   std::optional<DType> dtype, const Output& out, bool keepdims,
                   const std::optional<Number>& initial, const MaskArgument& where) {
                  const ReduceOptions options{axes,     dtype,   out.get(),
                                              keepdims, initial, where.get()};
                  return out.result_of([&] { return reduce(*ufunc_of(self).op, array, options); });
                });
  define_method(ufunc_type, "at(self, a, indices, b=None, /)",
                "Applies this operation in place at each index, as often as that is given.",
                [](nb::handle self, nb::handle target, nb::handle key, nb::handle values) {
                  apply_at(*ufunc_of(self).op, target, key, values);
                });
}

nb::object make_ufunc(const Op& op) {
  static std::deque<Signature> signatures;
  nb::object result = checked(PyType_GenericAlloc(ufunc_type, 0));
  auto& ufunc = *reinterpret_cast<UfuncObject*>(result.ptr());
  ufunc.call = call_ufunc;
  ufunc.op = &op;
  ufunc.signature = &signatures.emplace_back(signature_text(op));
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
      if ((method == "reduce" || method == "at") && Py_IS_TYPE(ours.ptr(), ufunc_type)) {
        return forward(ours.attr(arguments[1]), call);
      }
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
  for (const Op& op : all_ops()) {
    if (op.doc.empty()) continue;
    const nb::object ufunc = make_ufunc(op);
    module.attr(to_str(op.name)) = ufunc;
    if (!op.alias.empty()) module.attr(to_str(op.alias)) = ufunc;
    ours[numpy_namesake(ufunc)] = ufunc;
  }
  counterparts = ours.release().ptr();

  static PyMethodDef hook = fast_method("__array_ufunc__", run_numpy_ufunc,
                                        "Runs NumPy's ufuncs in plait when they meet its arrays.");
  nb::setattr(reinterpret_cast<PyObject*>(array_type), hook.ml_name,
              checked(PyDescr_NewMethod(array_type, &hook)));
}

}  // namespace plait::python
