#include "python/ffi/values.h"

#include <cstring>
#include <optional>
#include <vector>

#include "array/abi/dlpack.h"
#include "array/abi/registration.h"
#include "python/calls/dtypes.h"
#include "python/calls/operands.h"
#include "python/exchange/dlpack.h"
#include "python/exchange/foreign.h"
#include "python/ffi/function.h"
#include "python/ffi/held.h"
#include "python/ffi/objects.h"

namespace plait::python {
namespace {

using ffi::Any;
using ffi::AnyView;

/// Raises RecursionError where containers nest too deep, as one that holds itself does.
class Nested {
 public:
  Nested() {
    if (Py_EnterRecursiveCall(" in the value of a packed function") != 0) throw_python_error();
  }
  Nested(const Nested&) = delete;
  Nested& operator=(const Nested&) = delete;
  ~Nested() { Py_LeaveRecursiveCall(); }
};

PlaitValue borrow_text(nb::handle object) {
  Py_ssize_t size = 0;
  const bool is_bytes = PyBytes_Check(object.ptr());
  const char* const data =
      is_bytes ? PyBytes_AS_STRING(object.ptr()) : PyUnicode_AsUTF8AndSize(object.ptr(), &size);
  if (data == nullptr) throw_python_error();
  if (is_bytes) size = PyBytes_GET_SIZE(object.ptr());
  if (size > UINT32_MAX) {
    return Any::result_of(is_bytes ? plait_bytes_new : plait_string_new, data, size).detach();
  }
  const uint16_t kind = is_bytes ? PLAIT_BYTES_VIEW : PLAIT_STRING_VIEW;
  return {kind, 0, static_cast<uint32_t>(size), {.view = data}};
}

/// One too wide for 64 bits stays Python's.
Any from_integer(nb::handle integer) {
  const Number number = to_number(checked(PyNumber_Index(integer.ptr())));
  if (number.fits(DType::int64)) return static_cast<int64_t>(number.integer());
  if (number.fits(DType::uint64)) return static_cast<uint64_t>(number.integer());
  return hold_object(integer, concat("of ", repr_of(integer.attr("bit_length")()), " bits"));
}

/// `items` is a tuple, which no other thread can change meanwhile.
std::vector<Any> to_anys(const nb::object& items) {
  const Nested nested;
  std::vector<Any> values;
  values.reserve(PyTuple_GET_SIZE(items.ptr()));
  for (const nb::handle item : nb::borrow<nb::tuple>(items)) values.push_back(to_any(item));
  return values;
}

Any from_sequence(nb::handle sequence) {
  const std::vector<Any> items = to_anys(checked(PySequence_Tuple(sequence.ptr())));
  return PyTuple_Check(sequence.ptr()) ? ffi::List::tuple(items) : ffi::List(items);
}

Any from_dict(nb::handle dict) {
  const nb::object copy = checked(PyDict_Copy(dict.ptr()));
  return ffi::Map(to_anys(checked(PySequence_Tuple(copy.ptr()))),
                  to_anys(checked(PySequence_Tuple(checked(PyDict_Values(copy.ptr())).ptr()))));
}

/// An array that could only be copied, or whose meaning would be lost, stays Python's.
Any from_numpy_array(nb::handle object) {
  PyArrayObject* const array = as_numpy(object.ptr());
  if (!matching_dtype(PyArray_DESCR(array)) || !PyArray_ISNOTSWAPPED(array)) {
    return hold_object(object, concat("of ", repr_of(object.attr("dtype"))));
  }
  return overrides_numpy(object) ? hold_object(object) : hold_array(object, from_numpy(object));
}

Any from_other_array(nb::handle object) {
  try {
    return hold_array(object, import_dlpack(object));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_BufferError)) throw;
    return hold_object(object,
                       concat("that can't be shared (", nb::str(error.value()).c_str(), ")"));
  }
}

bool is_dtype(PyObject* object) {
  return PyArray_DescrCheck(object) ||
         (PyType_Check(object) &&
          PyType_IsSubtype(reinterpret_cast<PyTypeObject*>(object), &PyGenericArrType_Type));
}

/// One that DLPack can't name stays Python's, as does an abstract one such as `numpy.integer`.
Any from_dtype(nb::handle object) {
  try {
    const nb::object dtype = import_from("numpy", "dtype")(object);
    return ffi::DType(nb::str(dtype).c_str());
  } catch (const ffi::ValueError&) {
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
  }
  return hold_object(object);
}

bool is_pointer(nb::handle object) {
  return std::strcmp(Py_TYPE(object.ptr())->tp_name, "c_void_p") == 0 &&
         object.type().is(import_from("ctypes", "c_void_p"));
}

Any from_pointer(nb::handle object) {
  const nb::object address = object.attr("value");
  return address.is_none() ? nullptr : PyLong_AsVoidPtr(address.ptr());
}

/// For what is none of the types that are most often passed, nor text.
Any from_other(nb::handle object) {
  PyObject* const pointer = object.ptr();
  if (is_array(object)) return hold_array(object, array_of(object));
  if (PyArray_Check(pointer)) return from_numpy_array(object);
  if (PyList_Check(pointer) || PyTuple_Check(pointer)) return from_sequence(object);
  if (PyDict_Check(pointer)) return from_dict(object);
  if (PyArray_IsScalar(pointer, Bool)) return PyObject_IsTrue(pointer) == 1;
  if (PyLong_Check(pointer) ||
      (PyArray_IsScalar(pointer, Integer) && !PyArray_IsScalar(pointer, Timedelta))) {
    return from_integer(object);
  }
  if (PyFloat_Check(pointer) || PyArray_IsScalar(pointer, Floating)) {
    return PyFloat_AS_DOUBLE(checked(PyNumber_Float(pointer)).ptr());
  }
  if (is_dtype(pointer)) return from_dtype(object);
  if (is_pointer(object)) return from_pointer(object);
  if (PyCallable_Check(pointer) != 0) return hold_callable(object);
  return has_dlpack(object) ? from_other_array(object) : hold_object(object);
}

nb::object list_to_python(const ffi::List& list) {
  const Nested nested;
  nb::list items;
  for (const Any& item : list) items.append(to_python(item));
  return list.is_tuple() ? checked(PyList_AsTuple(items.ptr())) : std::move(items);
}

nb::object map_to_python(const ffi::Map& map) {
  const Nested nested;
  nb::dict dict;
  for (size_t i = 0; i < map.size(); ++i) {
    nb::object key = to_python(map.keys()[i]);
    if (PyList_CheckExact(key.ptr())) key = checked(PyList_AsTuple(key.ptr()));
    dict[key] = to_python(map.values()[i]);
  }
  return dict;
}

nb::object string_to_python(std::string_view text) {
  return checked(PyUnicode_FromStringAndSize(text.data(), std::ssize(text)));
}

nb::object bytes_to_python(AnyView value) {
  const std::string_view bytes = *ffi::detail::text_in(value, PLAIT_BYTES_VIEW, PLAIT_TYPE_BYTES);
  return checked(PyBytes_FromStringAndSize(bytes.data(), std::ssize(bytes)));
}

/// A type that plait has no arrays of goes by its name.
nb::object dtype_to_python(ffi::DType dtype) {
  const std::optional<DType> own = from_dlpack(dtype);
  return own ? nb::borrow(numpy_dtype(*own)) : string_to_python(dtype.name());
}

nb::object object_to_python(AnyView value) {
  ffi::Object& object = *value.object();
  if (const nb::handle held = held_by(object); held.is_valid()) return nb::borrow(held);
  switch (object.type().index) {
    case PLAIT_TYPE_STRING: return string_to_python(value.as<std::string_view>());
    case PLAIT_TYPE_BYTES: return bytes_to_python(value);
    case PLAIT_TYPE_LIST:
    case PLAIT_TYPE_TUPLE: return list_to_python(value.as<ffi::List>());
    case PLAIT_TYPE_MAP: return map_to_python(value.as<ffi::Map>());
    case PLAIT_TYPE_FUNCTION: return wrap_function(value.as<ffi::Function>());
    case PLAIT_TYPE_ARRAY: return wrap(*array_in(value));
    default: return wrap_object(object);
  }
}

}  // namespace

PlaitValue to_plain_value(nb::handle object) {
  if (PyUnicode_Check(object.ptr()) || PyBytes_Check(object.ptr())) return borrow_text(object);
  return from_other(object).detach();
}

PlaitValue detail::to_other_value(nb::handle object) {
  PyObject* const pointer = object.ptr();
  if (is_exact_array(object)) return hold_array(object, array_of(object)).detach();
  if (PyBool_Check(pointer)) return AnyView(pointer == Py_True).raw();
  if (PyFunction_Check(pointer)) return hold_callable(object).detach();
  if (const ffi::Function* function = function_in(object)) return Any(*function).detach();
  // An object may be a str or an int as well.
  if (ffi::Object* wrapped = object_in(object)) return Any(wrapped).detach();
  return to_plain_value(object);
}

nb::object detail::other_to_python(AnyView value) {
  const auto& as = value.raw().as;
  switch (value.kind()) {
    case PLAIT_BOOL: return nb::bool_(as.integer != 0);
    case PLAIT_UINT: return checked(PyLong_FromUnsignedLongLong(as.unsigned_integer));
    case PLAIT_POINTER:
      return import_from("ctypes", "c_void_p")(checked(PyLong_FromVoidPtr(as.pointer)));
    case PLAIT_DTYPE: return dtype_to_python(as.dtype);
    case PLAIT_DEVICE: return string_to_python(ffi::Device(as.device).name());
    case PLAIT_STRING_VIEW: return string_to_python(value.as<std::string_view>());
    case PLAIT_BYTES_VIEW: return bytes_to_python(value);
    case PLAIT_OBJECT: return object_to_python(value);
    default: throw TypeError("Python has no form for ", value.description());
  }
}

}  // namespace plait::python
