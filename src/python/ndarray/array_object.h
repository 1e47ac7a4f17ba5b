/// The Python object that holds an array: how it is made, recognised and freed.
#pragma once

#include <array>
#include <cstddef>
#include <new>

#include "array/array.h"
#include "base/pooled.h"
#include "python/calls/boundary.h"

namespace plait::python {

/// An instance of `plait.ndarray`. Only python/ndarray/remaking.h replaces its `Array`, and waits
/// for other threads first, so a reference to that stays good while the GIL is released.
struct NdarrayObject {
  PyObject header;
  PyObject* weak_references;
  PyObject* base;  ///< The array that this is a view of, which itself has none; or null.
  alignas(Array) std::array<std::byte, sizeof(Array)> room;

  Array& array() { return *std::launder(reinterpret_cast<Array*>(room.data())); }
};

inline PyTypeObject* array_type = nullptr;

inline bool is_exact_array(nb::handle object) { return Py_IS_TYPE(object.ptr(), array_type); }
inline bool is_array(nb::handle object) { return PyObject_TypeCheck(object.ptr(), array_type); }

inline NdarrayObject& object_of(nb::handle array) {
  return *reinterpret_cast<NdarrayObject*>(array.ptr());
}

inline const Array& array_of(nb::handle array) { return object_of(array).array(); }

/// Memory for one exact `ndarray`, which goes back to a free list unless it becomes an object.
class ArrayBlock {
 public:
  ArrayBlock() : block_(count_ > 0 ? free_[--count_] : allocate()) {}
  ArrayBlock(const ArrayBlock&) = delete;
  ArrayBlock& operator=(const ArrayBlock&) = delete;
  ~ArrayBlock() {
    if (block_ != nullptr) recycle(block_);
  }

  void* room() const { return block_->room.data(); }

  /// Call it once there is an `Array` in `room()`.
  nb::object finish() {
    block_->weak_references = nullptr;
    block_->base = nullptr;
    return nb::steal(PyObject_Init(&std::exchange(block_, nullptr)->header, array_type));
  }

  static void recycle(NdarrayObject* block) {
    if (address_sanitizer || count_ == free_.size()) return PyObject_Free(block);
    free_[count_++] = block;
  }

 private:
  static NdarrayObject* allocate();

  static inline std::array<NdarrayObject*, 128> free_;
  static inline size_t count_ = 0;
  NdarrayObject* block_;
};

/// A new `ndarray` around the array that `make` returns, which is built in place.
template <class Make>
[[gnu::always_inline]] inline nb::object new_array(Make&& make) {
  ArrayBlock block;
  new (block.room()) Array(make());
  return block.finish();
}

nb::object wrap(Array array);

/// As `wrap`, for `ndarray` or a subclass of it.
nb::object wrap_as(PyTypeObject* type, Array array);

/// Sets the base of a new array, if `source` is an array with the same storage.
inline nb::object derived_from(nb::handle source, nb::object result) {
  if (is_array(source) && &array_of(source).storage() == &array_of(result).storage()) {
    PyObject* base = object_of(source).base;
    object_of(result).base = Py_NewRef(base != nullptr ? base : source.ptr());
  }
  return result;
}

void deallocate_array(PyObject* self);

}  // namespace plait::python
