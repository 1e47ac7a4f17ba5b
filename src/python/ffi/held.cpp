#include "python/ffi/held.h"

#include <array>
#include <bit>
#include <memory>
#include <utility>

#include "array/abi/dlpack.h"
#include "array/abi/registration.h"
#include "array/sharing.h"
#include "base/host.h"
#include "base/pooled.h"
#include "ffi/builtin.h"
#include "python/calls/dtypes.h"
#include "python/exchange/foreign.h"
#include "python/ffi/callbacks.h"
#include "python/ndarray/array_object.h"

namespace plait::python {
namespace {

const auto dlpack_dtypes = [] {
  std::array<PlaitDLDataType, dtype_count> dtypes{};
  for (int i = 0; i < dtype_count; ++i) dtypes[i] = to_dlpack(static_cast<DType>(i));
  return dtypes;
}();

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

/// An array of plait's or NumPy's, whose elements are on loan for as long as this lives.
class LentArray final : public DeferredReference, public ArrayObject, public Pooled<LentArray> {
 public:
  /// Null unless the elements are in main memory, and the loan takes no work.
  static LentArray* of_plait(nb::handle object) {
    const Array& source = array_of(object);
    Storage& storage = source.storage();
    if (source.is_scalar() || !source.is_at_hand() || !storage.is_ready_to_write()) return nullptr;
    LentArray* const lent =
        make(object, storage.node()->data() + source.layout().offset, source.dtype(), source.ndim(),
             source.shape().data(), source.strides().data(), source.is_writable());
    if (lent == nullptr) return nullptr;
    lent->storage_ = Ref<Storage>(&storage);
    Export::begin(storage);
    return lent;
  }

  static LentArray* of_numpy(nb::handle object) {
    PyArrayObject* const source = as_numpy(object.ptr());
    const std::optional<DType> dtype = matching_dtype(PyArray_DESCR(source));
    if (!dtype || !PyArray_ISNOTSWAPPED(source)) return nullptr;
    return make(object, PyArray_DATA(source), *dtype, PyArray_NDIM(source), PyArray_DIMS(source),
                PyArray_STRIDES(source), PyArray_ISWRITEABLE(source));
  }

  static LentArray* of(const ::PlaitObject* header) {
    return static_cast<LentArray*>(from_header(header));
  }

  ~LentArray() override {
    if (storage_) Export::end(*storage_);
  }

 private:
  static constexpr int most_axes = 6;

  LentArray(nb::handle object, bool writable)
      : DeferredReference(nb::borrow(object)),
        ArrayObject(&tensor_, writable, whole_array, python::destroy<LentArray>) {}

  /// `strides` are in bytes.
  template <class Index>
  [[gnu::always_inline]] static LentArray* make(nb::handle object, void* data, DType dtype,
                                                int ndim, const Index* shape, const Index* strides,
                                                bool writable) {
    if (ndim > most_axes) return nullptr;
    std::unique_ptr<LentArray> lent(new LentArray(object, writable));
    const int shift = std::countr_zero(static_cast<uint64_t>(itemsize(dtype)));
    for (int axis = 0; axis < ndim; ++axis) {
      lent->shape_[axis] = shape[axis];
      lent->strides_[axis] = strides[axis] >> shift;
      if (lent->strides_[axis] << shift != strides[axis]) return nullptr;
    }
    lent->tensor_ = {data,
                     {PLAIT_DL_CPU, 0},
                     ndim,
                     dlpack_dtypes[index_of(dtype)],
                     lent->shape_.data(),
                     lent->strides_.data(),
                     0};
    return lent.release();
  }

  static Array whole_array(const ArrayObject& self) {
    const nb::handle object = static_cast<const LentArray&>(self).object();
    return is_array(object) ? array_of(object) : from_numpy(object);
  }

  Ref<Storage> storage_;
  PlaitDLTensor tensor_;
  std::array<int64_t, most_axes> shape_;
  std::array<int64_t, most_axes> strides_;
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
  if (const auto* held = as_held<LentArray>(object)) return held->object();
  if (const auto* held = as_held<HeldCallable>(object)) return held->object();
  if (const auto* held = as_held<HeldObject>(object)) return held->object();
  return {};
}

ffi::Object* lend_elements(nb::handle object) {
  if (is_exact_array(object)) return LentArray::of_plait(object);
  return PyArray_CheckExact(object.ptr()) ? LentArray::of_numpy(object) : nullptr;
}

void release_argument(const ffi::Object& object) {
  // The caller holds the Python object too, so letting go of that runs no code.
  if (object.use_count() == 1) {
    if (auto* held = as_held<LentArray>(object)) return delete held;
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
