#include "python/ndarray/flat.h"

#include <array>

#include "array/indexing/flat.h"
#include "python/bindings.h"
#include "python/calls/definitions.h"
#include "python/calls/placing.h"
#include "python/ndarray/selectors.h"

namespace plait::python {
namespace {

struct FlatObject {
  PyObject header;
  PyObject* base;
  int64_t position;
};

PyTypeObject* flat_type = nullptr;

FlatObject& flat_of(nb::handle self) { return *reinterpret_cast<FlatObject*>(self.ptr()); }
const Array& elements_of(nb::handle self) { return array_of(flat_of(self).base); }

void deallocate(PyObject* self) {
  PyObject* base = flat_of(self).base;
  PyObject_Free(self);
  Py_DECREF(flat_type);
  Py_DECREF(base);
}

Selector to_key(PyObject* key) {
  const Keys keys = split_key(key);
  if (keys.empty()) return IndexItem::ellipsis();
  if (keys.size() > 1) throw IndexError("a flat iterator takes one index, not ", keys.size());
  if (IndexItems items; to_basic_items(keys, items)) return items[0];
  return to_selectors(keys).front();
}

void store(const Array& array, const Selector& key, PyObject* value) {
  if (value == nullptr) throw TypeError("cannot delete an array's elements");
  const nb::object source =
      Py_IS_TYPE(value, flat_type) ? wrap(ravel(elements_of(value))) : nb::borrow(value);
  assign_flat(array, key, OperandArgument(source, array.dtype()));
}

PyObject* get_subscript(PyObject* self, PyObject* key) {
  return guarded([&] {
    const CallDevice there("indexing", {flat_of(self).base, key});
    return wrap(index_flat(elements_of(self), to_key(key)));
  });
}

int set_subscript(PyObject* self, PyObject* key, PyObject* value) {
  return guarded([&] {
    const CallDevice there("assignment",
                           {flat_of(self).base, key, value != nullptr ? value : Py_None});
    store(elements_of(self), to_key(key), value);
    return 0;
  });
}

Py_ssize_t length(PyObject* self) { return elements_of(self).size(); }

PyObject* next(PyObject* self) {
  int64_t& position = flat_of(self).position;
  if (position >= length(self)) return nullptr;
  return guarded(
      [&] { return wrap(index_flat(elements_of(self), IndexItem::integer(position++))); });
}

PyObject* compare(PyObject* self, PyObject* other, int relation) {
  return guarded([&] {
    return checked(PyObject_RichCompare(wrap(ravel(elements_of(self))).ptr(), other, relation));
  });
}

PyObject* get_base(PyObject* self, void* /*closure*/) { return Py_NewRef(flat_of(self).base); }

PyObject* get_position(PyObject* self, void* /*closure*/) {
  return PyLong_FromLongLong(flat_of(self).position);
}

PyObject* get_coordinates(PyObject* self, void* /*closure*/) {
  return guarded(
      [&] { return to_tuple(coordinates_of(flat_of(self).position, elements_of(self).shape())); });
}

PyTypeObject* make_flat_type() {
  static auto properties = std::to_array<PyGetSetDef>({
      {"base", get_base, {}, "The array.", {}},
      {"index", get_position, {}, "The flat position of the next element.", {}},
      {"coords", get_coordinates, {}, "The index of the next element in the array.", {}},
      {},
  });
  std::string doc = "The elements of an array in C order, to iterate over, read or write.";
  Slots slots;
  slots.add(Py_tp_doc, doc.data());
  slots.add(Py_tp_getset, properties.data());
  slots.add(Py_tp_dealloc, deallocate);
  slots.add(Py_tp_iter, PyObject_SelfIter);
  slots.add(Py_tp_iternext, next);
  slots.add(Py_tp_richcompare, compare);
  slots.add(Py_mp_length, length);
  slots.add(Py_mp_subscript, get_subscript);
  slots.add(Py_mp_ass_subscript, set_subscript);
  return std::move(slots).make_type("plait.flatiter", sizeof(FlatObject),
                                    Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION);
}

}  // namespace

PyObject* get_flat(PyObject* array, void* /*closure*/) {
  FlatObject* flat = PyObject_New(FlatObject, flat_type);
  if (flat == nullptr) return nullptr;
  flat->base = Py_NewRef(array);
  flat->position = 0;
  return &flat->header;
}

int set_flat(PyObject* array, PyObject* value, void* /*closure*/) {
  return guarded([&] {
    if (value == nullptr) throw_python_error(PyExc_AttributeError, "cannot delete 'flat'");
    store(array_of(array), IndexItem::ellipsis(), value);
    return 0;
  });
}

void define_flat(nb::module_& module) {
  flat_type = make_flat_type();
  module.attr("flatiter") = nb::handle(reinterpret_cast<PyObject*>(flat_type));
  define_method(flat_type, "copy(self)", "A copy of the elements, along one axis.",
                [](nb::handle self) { return wrap(flatten(elements_of(self))); });
  define_method(flat_type, "__array__(self, dtype=None, *, copy=None)",
                "The elements as a 1-d NumPy array, which shares their memory if it can.",
                [](nb::handle self, nb::handle dtype, nb::handle copy) {
                  const nb::object line = wrap(ravel(elements_of(self)));
                  return line.attr("__array__")(dtype, nb::arg("copy") = copy);
                });
}

}  // namespace plait::python
