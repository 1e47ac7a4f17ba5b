#include "python/transforms/trees.h"

#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <string>

#include "python/bindings.h"

namespace plait::python {
namespace {

/// Room for the arguments of a typical call, so that taking them in allocates once.
constexpr size_t usual_fork_count = 8;

/// Turns a tree that is too deep, or holds itself, into a RecursionError.
struct Descent {
  Descent() {
    if (Py_EnterRecursiveCall(" in a tree") != 0) throw_python_error();
  }
  Descent(const Descent&) = delete;
  Descent& operator=(const Descent&) = delete;
  ~Descent() { Py_LeaveRecursiveCall(); }
};

/// Keys that can't be compared stay in their order.
nb::object in_sorted_order(const nb::object& keys) {
  if (PyList_GET_SIZE(keys.ptr()) < 2) return keys;
  nb::object sorted = checked(PySequence_List(keys.ptr()));
  if (PyList_Sort(sorted.ptr()) == 0) return sorted;
  if (PyErr_ExceptionMatches(PyExc_TypeError) == 0) throw_python_error();
  PyErr_Clear();
  return keys;
}

nb::handle item_of(nb::handle list, Py_ssize_t position) {
  return PyList_GET_ITEM(list.ptr(), position);
}

}  // namespace

Structure::Kind Structure::kind_of(nb::handle tree) {
  PyObject* object = tree.ptr();
  if (PyTuple_Check(object)) {
    if (PyTuple_CheckExact(object)) return Kind::tuple;
    return nb::hasattr(tree.type(), "_fields") ? Kind::named_tuple : Kind::leaf;
  }
  if (PyList_CheckExact(object)) return Kind::list;
  if (PyDict_CheckExact(object) || PyODict_CheckExact(object)) return Kind::dict;
  return tree.is_none() ? Kind::none : Kind::leaf;
}

Structure::Fork Structure::fork_of(nb::handle tree) {
  const Kind kind = kind_of(tree);
  switch (kind) {
    case Kind::leaf:
    case Kind::none: return {kind};
    case Kind::tuple:
    case Kind::list: return {kind, Py_SIZE(tree.ptr())};
    case Kind::named_tuple: return {kind, Py_SIZE(tree.ptr()), nb::borrow(tree.type())};
    case Kind::dict: break;
  }
  const nb::object keys = checked(PyMapping_Keys(tree.ptr()));
  return {kind, Py_SIZE(keys.ptr()), nb::borrow(tree.type()), keys, in_sorted_order(keys)};
}

/// These calls check, since any Python code that ran meanwhile may have changed the tree.
nb::object Structure::branch_of(const Fork& fork, nb::handle tree, Py_ssize_t position) {
  if (fork.kind != Kind::dict) return checked(PySequence_GetItem(tree.ptr(), position));
  return checked(PyObject_GetItem(tree.ptr(), item_of(fork.sorted_keys, position).ptr()));
}

void Structure::add(nb::handle tree, Objects& leaves, nb::handle is_leaf) {
  if (forks_.empty()) forks_.reserve(usual_fork_count);
  const bool stays_whole = is_leaf.is_valid() && checked(PyObject_IsTrue(is_leaf(tree).ptr())) != 0;
  const size_t place = forks_.size();
  forks_.push_back(stays_whole ? Fork{Kind::leaf} : fork_of(tree));
  if (forks_[place].kind == Kind::leaf) {
    leaves.push_back(nb::borrow(tree));
    ++leaf_count_;
    return;
  }
  const Descent descent;
  for (Py_ssize_t i = 0; i < forks_[place].width; ++i) {
    add(branch_of(forks_[place], tree, i), leaves, is_leaf);
  }
}

/// Uses up the forks and the leaves from the front.
class Structure::Builder {
 public:
  Builder(const Structure& structure, std::span<const nb::object> leaves)
      : forks_(structure.forks_), leaves_(leaves) {
    if (leaves.size() != structure.leaf_count_) {
      throw ValueError("the tree has ", structure.leaf_count_, " leaves, not ", leaves.size());
    }
  }

  bool is_finished() const { return forks_.empty(); }

  nb::object next() {
    const Fork& fork = take(forks_);
    switch (fork.kind) {
      case Kind::leaf: return take(leaves_);
      case Kind::none: return nb::none();
      case Kind::tuple: return sequence(fork, PyTuple_New);
      case Kind::list: return sequence(fork, PyList_New);
      case Kind::named_tuple: return fork.type(*sequence(fork, PyTuple_New));
      case Kind::dict: break;
    }
    return dict(fork);
  }

 private:
  template <class T>
  static const T& take(std::span<const T>& items) {
    return std::exchange(items, items.subspan(1)).front();
  }

  nb::object sequence(const Fork& fork, PyObject* (*make)(Py_ssize_t)) {
    nb::object result = checked(make(fork.width));
    for (Py_ssize_t i = 0; i < fork.width; ++i) {
      PySequence_Fast_ITEMS(result.ptr())[i] = next().release().ptr();
    }
    return result;
  }

  nb::object dict(const Fork& fork) {
    nb::object result = checked(PyObject_CallNoArgs(fork.type.ptr()));
    for (Py_ssize_t i = 0; i < fork.width; ++i) result[item_of(fork.keys, i)] = nb::none();
    for (Py_ssize_t i = 0; i < fork.width; ++i) result[item_of(fork.sorted_keys, i)] = next();
    return result;
  }

  std::span<const Fork> forks_;
  std::span<const nb::object> leaves_;
};

nb::object Structure::build(std::span<const nb::object> leaves) const {
  return Builder(*this, leaves).next();
}

Objects Structure::build_all(std::span<const nb::object> leaves) const {
  Objects trees;
  for (Builder builder(*this, leaves); !builder.is_finished();) trees.push_back(builder.next());
  return trees;
}

/// Walks another tree in step with the forks.
class Structure::Matcher {
 public:
  Matcher(const Structure& structure, std::string_view complaint)
      : next_(structure.forks_.data()), complaint_(complaint) {}

  void match(nb::handle tree, Objects& branches) {
    const Fork& fork = *next_++;
    if (fork.kind == Kind::leaf) return branches.push_back(nb::borrow(tree));
    if (!fits(fork, tree)) complain(fork, tree);
    for (Py_ssize_t i = 0; i < fork.width; ++i) {
      path_.emplace_back(&fork, i);
      match(branch_of(fork, tree, i), branches);
      path_.pop_back();
    }
  }

 private:
  static bool fits(const Fork& fork, nb::handle tree) {
    if (kind_of(tree) != fork.kind) return false;
    if (fork.kind == Kind::none) return true;
    if (PyObject_Length(tree.ptr()) != fork.width) return false;
    if (fork.kind == Kind::named_tuple) return tree.type().is(fork.type);
    if (fork.kind != Kind::dict) return true;
    for (const nb::handle key : fork.keys) {
      if (checked(PyDict_Contains(tree.ptr(), key.ptr())) == 0) return false;
    }
    return true;
  }

  static std::string describe(const Fork& fork) {
    switch (fork.kind) {
      case Kind::leaf: return "a leaf";
      case Kind::none: return "None";
      case Kind::tuple: return concat("a tuple of ", fork.width);
      case Kind::list: return concat("a list of ", fork.width);
      case Kind::named_tuple: return concat("a ", nb::str(fork.type.attr("__name__")).c_str());
      case Kind::dict: break;
    }
    return concat("a dict with keys ", repr_of(fork.keys));
  }

  [[noreturn]] void complain(const Fork& expected, nb::handle found) const {
    std::string place = path_.empty() ? "" : " at ";
    for (const auto& [fork, position] : path_) {
      const bool has_keys = fork->kind == Kind::dict;
      place += concat(
          "[", has_keys ? repr_of(item_of(fork->sorted_keys, position)) : concat(position), "]");
    }
    throw ValueError(complaint_, ": expected ", describe(expected), place, ", found ",
                     describe(fork_of(found)));
  }

  const Fork* next_;
  std::string_view complaint_;
  std::vector<std::pair<const Fork*, Py_ssize_t>> path_;
};

Objects Structure::branches_of(nb::handle tree, std::string_view complaint) const {
  Objects branches;
  Matcher(*this, complaint).match(tree, branches);
  return branches;
}

size_t Structure::hash() const {
  size_t hash = 0;
  for (const Fork& fork : forks_) {
    hash = mix_hash(mix_hash(hash, static_cast<size_t>(fork.kind)), fork.width);
  }
  return hash;
}

bool Structure::operator==(const Structure& other) const {
  return std::ranges::equal(forks_, other.forks_, [](const Fork& a, const Fork& b) {
    return a.kind == b.kind && a.width == b.width && a.type.is(b.type) &&
           (a.kind != Kind::dict || a.keys.equal(b.keys));
  });
}

int Structure::traverse(visitproc visit, void* arg) const {
  for (const Fork& fork : forks_) {
    Py_VISIT(fork.type.ptr());
    Py_VISIT(fork.keys.ptr());
    Py_VISIT(fork.sorted_keys.ptr());
  }
  return 0;
}

nb::list to_list(const Objects& objects) {
  nb::list list;
  for (const nb::object& object : objects) list.append(object);
  return list;
}

Objects to_objects(nb::handle iterable) {
  Objects objects;
  for (const nb::handle object : iterable) objects.push_back(nb::borrow(object));
  return objects;
}

void define_trees(nb::module_& module) {
  nb::class_<Structure>(module, "Structure", "What is left of a tree without its leaves.")
      .def("build", [](const Structure& structure,
                       nb::handle leaves) { return structure.build(to_objects(leaves)); })
      .def(
          "branches_of",
          [](const Structure& structure, nb::handle tree, std::string_view complaint) {
            return to_list(structure.branches_of(tree, complaint));
          },
          nb::arg("tree").none(), nb::arg("complaint"));
  module.def(
      "flatten_tree",
      [](nb::handle tree, nb::handle is_leaf) {
        Structure structure;
        Objects leaves;
        structure.add(tree, leaves, is_leaf.is_none() ? nb::handle() : is_leaf);
        return nb::make_tuple(to_list(leaves), std::move(structure));
      },
      nb::arg("tree").none(), nb::arg("is_leaf") = nb::none());
}

}  // namespace plait::python
