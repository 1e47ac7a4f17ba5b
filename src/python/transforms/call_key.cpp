#include "python/transforms/call_key.h"

#include <algorithm>
#include <bit>

#include "python/ndarray/array_object.h"
#include "python/transforms/leaves.h"

namespace plait::python {
namespace {

uint64_t bits_of(nb::handle number) {
  return std::bit_cast<uint64_t>(PyFloat_AS_DOUBLE(number.ptr()));
}

/// Floats go by their bits, so that NaN finds itself and -0.0 doesn't find 0.0.
bool is_same(nb::handle a, nb::handle b) {
  if (a.is(b)) return true;
  if (!a.is_valid() || !b.is_valid() || !a.type().is(b.type())) return false;
  return PyFloat_Check(a.ptr()) ? bits_of(a) == bits_of(b) : a.equal(b);
}

size_t hash_of(nb::handle value, std::string_view remedy) {
  if (PyFloat_Check(value.ptr())) return bits_of(value);
  const Py_hash_t hash = PyObject_Hash(value.ptr());
  if (hash != -1) return hash;
  if (PyErr_ExceptionMatches(PyExc_TypeError) == 0) throw_python_error();
  PyErr_Clear();
  throw TypeError("jit: an argument of type ", Py_TYPE(value.ptr())->tp_name,
                  " joins the cache key, but is not hashable. ", remedy);
}

}  // namespace

bool StaticArguments::contains(const Call& call, Py_ssize_t place) const {
  if (place >= call.positional_count) {
    PyObject* name = PyTuple_GET_ITEM(call.keywords, place - call.positional_count);
    return checked(PySet_Contains(names.ptr(), name)) != 0;
  }
  return std::ranges::any_of(positions, [&](Py_ssize_t position) {
    return position == place || position == place - call.positional_count;
  });
}

Objects Skeleton::leaves_with(Arrays arrays, nb::object (*wrap)(Array)) const {
  Objects leaves = leaves_;
  auto next = arrays.begin();
  for (nb::object& leaf : leaves) {
    if (!leaf.is_valid()) leaf = wrap(std::move(*next++));
  }
  return leaves;
}

bool Skeleton::operator==(const Skeleton& other) const {
  return structure_ == other.structure_ && std::ranges::equal(leaves_, other.leaves_, is_same);
}

int Skeleton::traverse(visitproc visit, void* arg) const {
  for (const nb::object& leaf : leaves_) Py_VISIT(leaf.ptr());
  return structure_.traverse(visit, arg);
}

CallKey::CallKey(const Call& call, const StaticArguments& statics, Arrays& inputs)
    : keywords_(nb::borrow(call.keyword_count() > 0 ? call.keywords : nullptr)) {
  const Py_ssize_t count = call.positional_count + call.keyword_count();
  inputs.reserve(count);
  arguments_.reserve(count);
  for (Py_ssize_t place = 0; place < count; ++place) {
    if (statics.contains(call, place)) {
      add_static(call.arguments[place], inputs);
    } else {
      arguments_.add(call.arguments[place], inputs,
                     [this](nb::handle leaf) { return take_leaf(leaf); });
    }
  }
  for (const Array& input : inputs) {
    hash_ = mix_hash(mix_hash(hash_, index_of(input.dtype())), input.size());
  }
  hash_ = mix_hash(hash_, arguments_.structure().hash());
}

/// Taking it apart tells `(1,)` from `(1.0,)`, which Python holds equal.
void CallKey::add_static(nb::handle argument, Arrays& inputs) {
  const size_t hash =
      hash_of(argument, "Pass a tuple or another immutable value, or don't make it static");
  hash_ = mix_hash(hash_, hash);
  arguments_.add(argument, inputs, [](nb::handle) { return std::optional<Array>(); });
}

std::optional<Array> CallKey::take_leaf(nb::handle leaf) {
  if (PyFloat_CheckExact(leaf.ptr())) return weak_scalar(leaf);
  if (std::optional<Array> array = array_leaf(leaf)) return array;
  hash_ =
      mix_hash(hash_, hash_of(leaf, "Pass its arrays in tuples, lists or dicts, or capture it"));
  return std::nullopt;
}

nb::object CallKey::call(nb::handle function, Arrays inputs) const {
  const Objects arguments =
      arguments_.structure().build_all(arguments_.leaves_with(std::move(inputs), wrap));
  std::vector<PyObject*> pointers;
  pointers.reserve(arguments.size());
  for (const nb::object& argument : arguments) pointers.push_back(argument.ptr());
  Call call{pointers.data(), std::ssize(pointers), keywords_.ptr()};
  call.positional_count -= call.keyword_count();
  return forward(function, call);
}

bool CallKey::operator==(const CallKey& other) const {
  return hash_ == other.hash_ && is_same(keywords_, other.keywords_) &&
         arguments_ == other.arguments_;
}

int CallKey::traverse(visitproc visit, void* arg) const {
  Py_VISIT(keywords_.ptr());
  return arguments_.traverse(visit, arg);
}

}  // namespace plait::python
