#include "python/ndarray/array_object.h"

#include <memory>

#include "array/evaluation/deferral.h"

namespace plait::python {

NdarrayObject* ArrayBlock::allocate() {
  void* block = PyObject_Malloc(sizeof(NdarrayObject));
  if (block == nullptr) throw std::bad_alloc();
  return static_cast<NdarrayObject*>(block);
}

nb::object wrap(Array array) {
  return new_array([&] { return std::move(array); });
}

nb::object wrap_as(PyTypeObject* type, Array array) {
  nb::object result = checked(type->tp_alloc(type, 0));
  new (object_of(result).room.data()) Array(std::move(array));
  return result;
}

void deallocate_array(PyObject* self) {
  NdarrayObject& object = object_of(self);
  if (object.weak_references != nullptr) PyObject_ClearWeakRefs(self);

  PyObject* base = object.base;
  PyTypeObject* type = Py_TYPE(self);
  std::destroy_at(&object.array());
  if (type == array_type) {
    ArrayBlock::recycle(&object);
  } else {
    type->tp_free(self);
  }
  Py_DECREF(type);
  Py_XDECREF(base);

  release_pinned_memory();
  DeferredReference::drop_released();
}

}  // namespace plait::python
