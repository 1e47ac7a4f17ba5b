/// The object behind each of plait's ufuncs.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "array/elementwise.h"
#include "python/calls/signature.h"

namespace plait::python {

struct Ufunc {
  /// How one of the results is made.
  struct Result {
    const Op* op;  ///< The operation whose errors it can meet, if it can meet any.
    Array (*compose)(std::span<const Operand>, const ApplyOptions&) = nullptr;  ///< Else, by `op`.
  };

  std::string_view name;
  int arity;
  std::string_view doc;
  std::vector<Result> results;
  Signature signature = {};
};

struct UfuncObject {
  PyObject header;
  vectorcallfunc call;
  const Ufunc* ufunc;
  const Op* op;  ///< Null unless it is one operation and no more.
};

inline const UfuncObject& ufunc_object(nb::handle self) {
  return *reinterpret_cast<UfuncObject*>(self.ptr());
}

/// Throws NotNative where only NumPy can do it.
nb::object call_natively(const UfuncObject& object, const Call& call);

void define_ufunc_methods(PyTypeObject* type);

}  // namespace plait::python
