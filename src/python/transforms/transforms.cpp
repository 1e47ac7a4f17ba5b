/// The engine's derivatives and `vmap`, on flat lists of arrays. The package adds trees to them.
#include <nanobind/stl/string_view.h>

#include <memory>

#include "array/tracing/trace.h"
#include "array/tracing/tracing.h"
#include "python/bindings.h"
#include "python/calls/operands.h"
#include "python/shutdown.h"
#include "python/transforms/leaves.h"
#include "python/transforms/trees.h"
#include "transform/derivatives.h"
#include "transform/vmap.h"

namespace plait::python {
namespace {

/// Numbers become scalars, which are weak if they are Python's floats or complex numbers.
Array to_input(nb::handle leaf, std::string_view what) {
  if (std::optional<Array> array = array_leaf(leaf)) return *std::move(array);
  if (!is_python_number(leaf)) {
    throw TypeError(what, " must be arrays or numbers, in tuples, lists or dicts; found ",
                    Py_TYPE(leaf.ptr())->tp_name);
  }
  Array scalar = weak_scalar(leaf);
  scalar.set_weak(is_inexact(scalar.dtype()));
  return scalar;
}

Arrays to_arrays(nb::handle leaves, std::string_view what = "leaves") {
  Arrays arrays;
  for (const nb::handle leaf : leaves) arrays.push_back(to_input(leaf, what));
  return arrays;
}

nb::list wrap_all(const Arrays& arrays, nb::object (*wrap_one)(Array) = wrap) {
  nb::list list;
  for (const Array& array : arrays) list.append(wrap_one(array));
  return list;
}

ArrayFunction to_function(nb::handle function) {
  return [function](const Arrays& arguments) {
    return to_arrays(call_python(function, wrap_all(arguments)));
  };
}

/// A tape keeps it, and may drop it in the middle of any operation.
Backward to_backward(nb::object function) {
  const std::shared_ptr<DeferredReference> reference(
      new DeferredReference(std::move(function)),
      [](DeferredReference* released) { released->release_later(); });
  return [reference](const Arrays& residuals, const Arrays& cotangents) {
    return to_arrays(call_python(reference->object(), wrap_all(residuals), wrap_all(cotangents)));
  };
}

/// `forward` returns outputs, residuals and the backward function.
nb::list call_custom(nb::handle plain, nb::handle forward, nb::handle leaves) {
  const auto run_forward = [&](const Arrays& arguments) {
    const nb::object parts = call_python(forward, wrap_all(arguments));
    return Forward{to_arrays(parts[0]), to_arrays(parts[1]), to_backward(parts[2])};
  };
  return wrap_all(custom_vjp(to_function(plain), run_forward, to_arrays(leaves)), wrap_result);
}

/// `function` returns the leaves to stack, and those that must be the same for the whole batch.
nb::list call_mapped(nb::handle function, nb::handle leaves) {
  const auto run = [&](const Arrays& examples) {
    const Levels batch = Level::innermost(levels_of(examples[0])).bit;
    const nb::object parts = call_python(function, wrap_all(examples));
    for (const nb::handle leaf : parts[1]) {
      if (is_array(leaf) && (levels_of(array_of(leaf)) & batch) != 0) {
        throw ValueError("vmap: out_axes is None for an output that varies with the batch");
      }
    }
    return to_arrays(parts[0], "vmap: the outputs");
  };
  return wrap_all(vmap(run, to_arrays(leaves)), wrap_result);
}

/// A traced array gives a copy, to which a write would be lost.
nb::object concrete_object(nb::handle object, std::string_view call, Reading reading) {
  const Array array = to_array(object);
  if (!array.is_traced()) return nb::borrow(object);
  Array result = untraced(array, call, reading);
  result.set_writable(false);
  return wrap(std::move(result));
}

void define_linearization(nb::module_& module) {
  nb::class_<Linearization>(module, "Linearization", "A function's linear map at one point.")
      .def("__init__",
           [](Linearization* self, nb::handle function, nb::handle leaves) {
             new (self) Linearization(to_function(function), to_arrays(leaves));
           })
      .def("outputs",
           [](const Linearization& self) { return wrap_all(self.outputs(), wrap_result); })
      .def("pull_back",
           [](const Linearization& self, nb::handle cotangents) {
             return wrap_all(self.pull_back(to_arrays(cotangents, "cotangents")), wrap_result);
           })
      .def("push_forward", [](const Linearization& self, nb::handle tangents) {
        return wrap_all(self.push_forward(to_arrays(tangents, "tangents")), wrap_result);
      });
}

void define_leaves(nb::module_& module) {
  module.def("to_arrays", [](nb::handle leaves, std::string_view what) {
    return wrap_all(to_arrays(leaves, what));
  });
  module.def(
      "as_array_leaf",
      [](nb::handle leaf) {
        if (is_array(leaf)) return nb::borrow(leaf);
        std::optional<Array> array = array_leaf(leaf);
        return array ? wrap(*std::move(array)) : nb::borrow(leaf);
      },
      nb::arg("leaf").none());
  module.def(
      "as_result",
      [](nb::handle leaf) {
        const bool is_weak = is_array(leaf) && array_of(leaf).is_weak();
        return is_weak ? wrap_result(array_of(leaf)) : nb::borrow(leaf);
      },
      nb::arg("leaf").none());
}

}  // namespace

void define_transforms(nb::module_& module) {
  define_leaves(module);
  define_linearization(module);
  module.def("custom_vjp", call_custom);
  module.def("vmap", call_mapped);
  module.def("stop_gradient", [](nb::handle leaf) { return wrap(stop_gradient(to_array(leaf))); });
  module.def("is_tracing_for_jit", is_tracing_for_jit);
  module.def("concrete", [](nb::handle array, std::string_view call, bool is_decision) {
    return concrete_object(array, call, is_decision ? Reading::decision : Reading::number);
  });
}

}  // namespace plait::python
