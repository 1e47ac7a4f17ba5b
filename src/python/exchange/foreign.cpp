#include "python/exchange/foreign.h"

#include "array/sharing.h"
#include "python/calls/dtypes.h"
#include "python/shutdown.h"

namespace plait::python {
namespace {

bool owns_its_memory(PyObject* object) {
  return PyArray_CheckExact(object) && PyArray_BASE(as_numpy(object)) == nullptr &&
         PyArray_CHKFLAGS(as_numpy(object), NPY_ARRAY_OWNDATA);
}

class ForeignBuffer final : public Buffer, public DeferredReference {
 public:
  ForeignBuffer(std::byte* data, int64_t size, nb::object owner, bool writable)
      : Buffer(data, size), DeferredReference(std::move(owner)), writable_(writable) {}

  bool is_writable() const { return writable_; }

  bool is_visible_outside() const override {
    PyObject* owner = object().ptr();
    if (visible_ && Py_REFCNT(owner) == 1 && owns_its_memory(owner) && spans_most_of(owner)) {
      visible_ = reinterpret_cast<PyArrayObject_fields*>(owner)->weakreflist != nullptr;
    }
    return visible_;
  }

 private:
  void destroy() noexcept override { release_later(); }

  /// Pending work keeps all of the owner alive, but the engine counts only this part against it.
  bool spans_most_of(PyObject* owner) const {
    return size() >= PyArray_NBYTES(as_numpy(owner)) / 2;
  }

  bool writable_;
  mutable bool visible_ = true;
};

const ForeignBuffer* foreign_buffer(const Array& array) {
  return dynamic_cast<const ForeignBuffer*>(array.storage().node()->buffer().get());
}

/// Holding a view's base, and not the view, lets the memory become private when the view dies.
nb::object owner_of(nb::handle numpy_array) {
  PyObject* base = PyArray_BASE(as_numpy(numpy_array.ptr()));
  const bool is_view = base != nullptr && owns_its_memory(base) &&
                       !PyArray_CHKFLAGS(as_numpy(numpy_array.ptr()), NPY_ARRAY_OWNDATA);
  return nb::borrow(is_view ? base : numpy_array.ptr());
}

}  // namespace

Ref<Buffer> buffer_owned_by(nb::object owner, std::byte* data, int64_t size, bool writable) {
  return make_ref<ForeignBuffer>(data, size, std::move(owner), writable);
}

Array from_numpy(nb::handle numpy_array) {
  PyArrayObject* source = as_numpy(numpy_array.ptr());
  const std::optional<DType> dtype = matching_dtype(PyArray_DESCR(source));
  if (!dtype) throw NotNative("plait has no ", repr_of(numpy_array.attr("dtype")));
  if (!PyArray_ISNOTSWAPPED(source)) {
    PyArray_Descr* const native = new_descriptor(dtype);
    return from_numpy(checked(park_if_ended([&] { return PyArray_FromArray(source, native, 0); })));
  }

  Layout layout;
  for (int axis = 0; axis < PyArray_NDIM(source); ++axis) {
    layout.add_axis(PyArray_DIM(source, axis), PyArray_STRIDE(source, axis));
  }
  const ByteRange range = byte_range(layout, itemsize(*dtype));
  layout.offset = -range.begin;
  const bool writable = PyArray_ISWRITEABLE(source);
  std::byte* first = static_cast<std::byte*>(PyArray_DATA(source)) + range.begin;
  return wrap_foreign(buffer_owned_by(owner_of(numpy_array), first, range.size(), writable),
                      std::move(layout), *dtype, writable);
}

nb::handle foreign_owner(const Array& array) {
  const ForeignBuffer* buffer = foreign_buffer(array);
  return buffer != nullptr && buffer->is_visible_outside() ? buffer->object() : nb::handle();
}

bool has_read_only_memory(const Array& array) {
  if (array.device() != nullptr) {
    // A card's borrowed buffer doesn't say whether it may be written, so the array has to.
    const Ref<Buffer>& memory = array.storage().node()->buffer();
    return memory && memory->is_visible_outside() && !array.is_writable();
  }
  const ForeignBuffer* buffer = foreign_buffer(array);
  return buffer != nullptr && !buffer->is_writable() && !owns_its_memory(buffer->object().ptr());
}

}  // namespace plait::python
