/// `ndarray.flags`: a live view of what an array's memory is like.
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <array>

#include "python/bindings.h"
#include "python/calls/definitions.h"
#include "python/exchange/foreign.h"
#include "python/ndarray/scalar_shortcuts.h"

namespace plait::python {
namespace {

struct Flags {
  nb::object owner;
};

bool c_contiguous(nb::handle owner) {
  return is_c_contiguous(array_of(owner).layout(), itemsize(array_of(owner).dtype()));
}

bool f_contiguous(nb::handle owner) {
  return is_fortran_contiguous(array_of(owner).layout(), itemsize(array_of(owner).dtype()));
}

bool owns_data(nb::handle owner) { return owner.attr("base").is_none(); }
bool is_writable(nb::handle owner) { return array_of(owner).is_writable(); }

bool is_aligned(nb::handle owner) {
  const Array& array = array_of(owner);
  // Memory that plait has yet to allocate will be aligned.
  uint64_t bits = array.is_at_hand() ? reinterpret_cast<uintptr_t>(array.data())
                                     : static_cast<uint64_t>(array.layout().offset);
  for (int axis = 0; axis < array.ndim(); ++axis) {
    if (array.shape()[axis] > 1) bits |= array.strides()[axis];
  }
  return array.size() == 0 || bits % itemsize(real_dtype(array.dtype())) == 0;
}

bool is_behaved(nb::handle owner) { return is_aligned(owner) && is_writable(owner); }

void set_writable(nb::handle owner, nb::handle value) {
  const bool writable = to_bool(value);
  PyObject* base = object_of(owner).base;
  const bool is_locked = (base != nullptr && !is_writable(base) && !is_writable(owner)) ||
                         has_read_only_memory(array_of(owner));
  if (writable && is_locked) throw ValueError("cannot make a view of read-only memory writeable");
  object_of(owner).array().set_writable(writable);
}

struct Flag {
  const char* attribute;
  std::string_view key;
  std::string_view letter;  ///< Empty for a flag that only combines or renames others.
  bool (*get)(nb::handle owner);
};

constexpr auto all_flags = std::to_array<Flag>({
    {"c_contiguous", "C_CONTIGUOUS", "C", c_contiguous},
    {"f_contiguous", "F_CONTIGUOUS", "F", f_contiguous},
    {"owndata", "OWNDATA", "O", owns_data},
    {"writeable", "WRITEABLE", "W", is_writable},
    {"aligned", "ALIGNED", "A", is_aligned},
    {"writebackifcopy", "WRITEBACKIFCOPY", "X", [](nb::handle) { return false; }},
    {"contiguous", "CONTIGUOUS", "", c_contiguous},
    {"fortran", "FORTRAN", "", f_contiguous},
    {"fnc", "FNC", "", [](nb::handle x) { return f_contiguous(x) && !c_contiguous(x); }},
    {"forc", "FORC", "", [](nb::handle x) { return f_contiguous(x) || c_contiguous(x); }},
    {"behaved", "BEHAVED", "", is_behaved},
    {"carray", "CARRAY", "", [](nb::handle x) { return is_behaved(x) && c_contiguous(x); }},
});

const Flag& find_flag(std::string_view key) {
  const auto* found = std::ranges::find_if(
      all_flags, [key](const Flag& flag) { return flag.key == key || flag.letter == key; });
  if (key.empty() || found == all_flags.end()) {
    throw_python_error(PyExc_KeyError, concat("unknown flag '", key, "'"));
  }
  return *found;
}

void set_flag(const Flags& flags, std::string_view key, nb::handle value) {
  if (find_flag(key).get != is_writable) {
    throw_python_error(PyExc_KeyError, concat("flag '", key, "' cannot be set"));
  }
  set_writable(flags.owner, value);
}

std::string describe_flags(const Flags& flags) {
  std::string text;
  for (const Flag& flag : all_flags) {
    if (flag.letter.empty()) continue;
    text += concat("  ", flag.key, " : ", flag.get(flags.owner) ? "True" : "False", "\n");
  }
  return text;
}

PyObject* get_flags(PyObject* self, void* /*closure*/) {
  return guarded([self] { return nb::cast(Flags{nb::borrow(self)}); });
}

}  // namespace

void define_flags(nb::module_& module) {
  nb::class_<Flags> type(module, "Flags", "What an array's memory is like.");
  for (const Flag& flag : all_flags) {
    const auto get = [get = flag.get](const Flags& flags) { return get(flags.owner); };
    if (flag.get == is_writable) {
      type.def_prop_rw(flag.attribute, get, [](const Flags& flags, nb::handle value) {
        set_writable(flags.owner, value);
      });
    } else {
      type.def_prop_ro(flag.attribute, get);
    }
  }
  type.def("__getitem__", [](const Flags& flags, std::string_view key) {
    return find_flag(key).get(flags.owner);
  });
  type.def("__setitem__", set_flag);
  type.def("__repr__", describe_flags);
  type.def(
      "__eq__",
      [](const Flags& a, const Flags& b) { return describe_flags(a) == describe_flags(b); },
      nb::is_operator());

  static PyGetSetDef property{"flags", get_flags, {}, "What the memory is like.", {}};
  nb::setattr(reinterpret_cast<PyObject*>(array_type), "flags",
              checked(PyDescr_NewGetSet(array_type, &property)));
  define_method(
      array_type, "setflags(self, write=None, align=None, uic=None)",
      "Makes the array writeable or read-only. The other flags follow from its memory.",
      [](nb::handle self, std::optional<bool> write, std::optional<bool> align, bool uic) {
        if (uic) throw ValueError("cannot set the WRITEBACKIFCOPY flag");
        if (align == true && !is_aligned(self)) {
          throw ValueError("cannot set the ALIGNED flag of a misaligned array");
        }
        if (write) set_writable(self, nb::bool_(*write));
      });
}

}  // namespace plait::python
