/// Lends an array's memory to other code, through the buffer protocol, `__array__` and its address.
#include "python/exchange/exports.h"

#include <array>
#include <memory>

#include "array/elementwise.h"
#include "array/placement.h"
#include "array/sharing.h"
#include "array/tracing/tracing.h"
#include "python/bindings.h"
#include "python/calls/definitions.h"

namespace plait::python {
namespace {

static_assert(sizeof(Py_ssize_t) == sizeof(int64_t));

/// NumPy's int64 is `long` where that has 64 bits, and it tells that from `long long`.
constexpr bool long_is_wide = sizeof(long) == sizeof(int64_t);
constexpr std::array<const char*, dtype_count> formats{
    "?", "b", "B", "h",  "H", "i", "I", long_is_wide ? "l" : "q", long_is_wide ? "L" : "Q",
    "e", "f", "d", "Zf", "Zd"};

/// NumPy swallows an error from the buffer protocol and tries the others next. A lack of memory
/// happens again there, but an interrupt would not, so it is kept until Python code next runs.
class SwallowedError {
 public:
  static void keep(const nb::python_error& error) {
    forget(nullptr);
    if (Py_AddPendingCall(forget, nullptr) != 0) return;
    error_ = error.value().inc_ref().ptr();
    thread_ = PyThreadState_Get();
  }

  static void raise_if_any() {
    if (error_ == nullptr || thread_ != PyThreadState_Get()) return;
    const nb::object error = nb::steal(std::exchange(error_, nullptr));
    PyErr_SetObject(error.type().ptr(), error.ptr());
    throw_python_error();
  }

 private:
  static int forget(void* /*unused*/) {
    Py_CLEAR(error_);
    return 0;
  }

  static inline PyObject* error_ = nullptr;
  static inline PyThreadState* thread_ = nullptr;
};

void refuse_unless_on_host(const Array& array, PyObject* error) {
  if (array.device() == nullptr) return;
  throw_python_error(
      error, concat("an array on ", name_of(array.device()),
                    " has no memory to share with the CPU. Use to_device('cpu') for a copy."));
}

/// NumPy's copy of an accelerator's array. If the caller may have counted on sharing memory, it is
/// read-only, so that no write is lost.
nb::object download(const Array& array, nb::handle dtype, CopyMode mode) {
  if (mode == CopyMode::never) refuse_unless_on_host(array, PyExc_ValueError);
  Array copy = concrete(array, "numpy.asarray()", Reading::number);
  copy.set_scalar(false);
  copy.set_writable(mode == CopyMode::always);
  return import_from("numpy", "asarray")(wrap(std::move(copy)), dtype);
}

bool asks_for(int flags, int request) { return (flags & request) == request; }

/// The exceptions are ValueErrors, as NumPy's are.
void check_request(const Array& array, int flags) {
  const bool c = is_c_contiguous(array.layout(), itemsize(array.dtype()));
  const bool fortran = is_fortran_contiguous(array.layout(), itemsize(array.dtype()));
  const auto refuse = [&](std::string_view wanted) {
    throw ValueError("an array of shape ", array.shape(), " and strides ", array.strides(),
                     " is not ", wanted);
  };
  if (!c && (asks_for(flags, PyBUF_C_CONTIGUOUS) || !asks_for(flags, PyBUF_STRIDES))) {
    refuse("C-contiguous");
  }
  if (!fortran && asks_for(flags, PyBUF_F_CONTIGUOUS)) refuse("Fortran-contiguous");
  if (!c && !fortran && asks_for(flags, PyBUF_ANY_CONTIGUOUS)) refuse("contiguous");
  if (!array.is_writable() && asks_for(flags, PyBUF_WRITABLE)) refuse("writeable");
}

std::unique_ptr<Export> export_array(const Array& array) {
  try {
    // Nothing may alias a scalar.
    return std::make_unique<Export>(array.is_scalar() ? copy(array) : array);
  } catch (const nb::python_error& error) {
    SwallowedError::keep(error);
    throw;
  }
}

Py_ssize_t* lend(const Dims& dims) {
  return dims.empty() ? nullptr : reinterpret_cast<Py_ssize_t*>(const_cast<int64_t*>(dims.data()));
}

int get_buffer(PyObject* self, Py_buffer* view, int flags) {
  view->obj = nullptr;
  return guarded([&] {
    refuse_unless_on_host(array_of(self), PyExc_BufferError);
    const Array lent = exportable(array_of(self), "memoryview()");
    check_request(lent, flags);
    std::unique_ptr<Export> exported = export_array(lent);
    const Array& array = exported->array();
    const char* format = formats[index_of(array.dtype())];
    view->buf = exported->data();
    view->itemsize = itemsize(array.dtype());
    view->len = array.size() * view->itemsize;
    view->readonly = array.is_writable() ? 0 : 1;
    view->format = asks_for(flags, PyBUF_FORMAT) ? const_cast<char*>(format) : nullptr;
    view->ndim = asks_for(flags, PyBUF_ND) ? array.ndim() : 1;
    view->shape = asks_for(flags, PyBUF_ND) ? lend(array.shape()) : nullptr;
    view->strides = asks_for(flags, PyBUF_STRIDES) ? lend(array.strides()) : nullptr;
    view->suboffsets = nullptr;
    view->internal = exported.release();
    view->obj = Py_NewRef(self);
    return 0;
  });
}

void release_buffer(PyObject* /*self*/, Py_buffer* view) {
  delete static_cast<Export*>(view->internal);
  DeferredReference::drop_released();
}

/// A NumPy array over memory that will stay where it is.
nb::object lend_for_good(const Array& array, std::string_view call) {
  refuse_unless_on_host(array, PyExc_AttributeError);
  Array lent = exportable(array, call);
  if (lent.is_scalar()) lent = copy(lent);
  lent.set_scalar(false);
  Export(lent).make_permanent();
  return import_from("numpy", "asarray")(wrap(std::move(lent)));
}

}  // namespace

Array exportable(const Array& array, std::string_view call) {
  Array result = untraced(array, call, Reading::number);
  if (array.is_traced()) result.set_writable(false);
  return result;
}

nb::object ctypes_of(const Array& array) {
  return lend_for_good(array, "ndarray.ctypes").attr("ctypes");
}

nb::object interface_of(const Array& array) {
  // NumPy asks for this when the buffer protocol has refused, so the refusal takes NumPy's name.
  SwallowedError::raise_if_any();
  const nb::object lent = lend_for_good(array, "numpy.asarray()");
  nb::object interface = lent.attr("__array_interface__");
  if (array.is_scalar() || array.is_traced()) interface["__ref"] = lent;  // It may be a copy.
  return interface;
}

void add_export_slots(Slots& slots) {
  slots.add(Py_bf_getbuffer, get_buffer);
  slots.add(Py_bf_releasebuffer, release_buffer);
}

void define_exports() {
  define_method(
      array_type, "__array__(self, dtype=None, *, copy=None)",
      "A NumPy array that shares this one's memory, unless a copy is needed or asked for.",
      [](nb::handle self, nb::handle dtype, nb::handle copy) {
        if (array_of(self).device() != nullptr)
          return download(array_of(self), dtype, to_copy_mode(copy));
        concrete(array_of(self), "numpy.asarray()", Reading::number);
        const nb::object view = checked(PyMemoryView_FromObject(self.ptr()));
        return import_from("numpy", "asarray")(view, dtype, nb::arg("copy") = copy);
      });
}

}  // namespace plait::python
