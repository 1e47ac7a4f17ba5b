#include "python/calls/definitions.h"

#include "python/calls/placing.h"

namespace plait::python {
namespace {

/// Python spells a method's instance `$self` in the signature at the head of a docstring.
std::string with_self(std::string_view signature) {
  const size_t first = signature.find('(') + 1;
  const std::string_view rest = signature.substr(signature.find_first_of(",)", first));
  const bool has_slash = rest.find('/') != std::string_view::npos;
  return concat(signature.substr(0, first), has_slash ? "$self" : "$self, /", rest);
}

}  // namespace

PyMethodDef fast_method(const char* name, Entry entry, const char* doc) {
  return {name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(entry)),
          METH_FASTCALL | METH_KEYWORDS, doc};
}

nb::object Definition::create(std::string_view signature, std::string_view doc, int parameter_count,
                              Entry entry, PyTypeObject* owner) {
  const std::string text = owner != nullptr ? with_self(signature) : std::string(signature);
  signature_ = Signature(text);
  PLAIT_INVARIANT(signature_.parameter_count() == parameter_count);
  doc_ = concat(text, "\n--\n\n", doc);
  owner_ = owner;
  device_parameter_ = signature_.index_of("device");
  method_ = fast_method(name().c_str(), entry, doc_.c_str());
  if (owner != nullptr) return checked(PyDescr_NewMethod(owner, &method_));
  return checked(PyCFunction_NewEx(&method_, nullptr, nb::str("plait").ptr()));
}

PyObject* Definition::call(Body body, PyObject* self, const Call& call) const {
  const auto bind_and_run = [&] {
    Arguments arguments;
    signature_.bind(self, call, arguments);
    const nb::handle device = device_parameter_ < 0 ? Py_None : arguments[device_parameter_];
    if (!accelerators_in_use && device.is_none()) return body(arguments);
    const CallDevice there(name(), std::span(arguments.values).first(signature_.parameter_count()),
                           device);
    return there.place(body(arguments));
  };
  return natively_or(bind_and_run, [&] { return call_in_numpy(self, call); });
}

nb::object Definition::call_in_numpy(PyObject* self, const Call& call) const {
  if (owner_ == array_type) return forward(numpy_attribute(self, nb::str(name().c_str())), call);
  if (owner_ == nullptr) {
    // NumPy lacks the private functions, but `sym.trace` may take their calls.
    const nb::object function =
        nb::getattr(nb::module_::import_("numpy"), name().c_str(), nb::none());
    return call_numpy(name(), function, call);
  }

  // Other objects have a namesake in NumPy, as ufuncs do.
  const nb::str object_name(nb::handle(self).attr("__name__"));
  return call_numpy(concat(object_name.c_str(), ".", name()),
                    import_from("numpy", object_name.c_str()).attr(name().c_str()), call);
}

}  // namespace plait::python
