/// What `plait.ElementwiseKernel` and `plait.ReductionKernel` call.
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <deque>

#include "kernel/elements/kernels.h"
#include "python/bindings.h"
#include "python/calls/parameters.h"
#include "python/calls/placing.h"

namespace plait::python {
namespace {

using kernel::Description;
using kernel::ElementwiseKernel;
using kernel::ReductionKernel;
using Strings = std::vector<std::string>;

/// Returns the caller's own objects for the outputs that it gave.
nb::list call(const kernel::ElementKernel& kernel, const nb::tuple& arguments,
              FunctionRef<Arrays(std::span<const Operand>)> run) {
  const CallDevice there(kernel.name(), {arguments.ptr()});
  const size_t inputs = kernel.parameters().inputs().size();
  std::deque<OperandArgument> converted;
  std::deque<Output> outputs;
  std::vector<Operand> operands;
  for (const nb::handle argument : arguments) {
    if (operands.size() < inputs || is_python_number(argument) || argument.is_none()) {
      operands.push_back(converted.emplace_back(argument));
    } else {
      operands.emplace_back(*outputs.emplace_back(argument).get());
    }
  }
  nb::list results;
  size_t next = inputs;
  for (Array& result : run(operands))
    results.append(outputs.empty() ? wrap(std::move(result)) : nb::borrow(arguments[next++]));
  return results;
}

}  // namespace

void define_element_kernels(nb::module_& module) {
  nb::class_<Description>(module, "KernelDescription")
      .def("__init__",
           [](Description* self, std::string name, std::string preamble, Strings options,
              std::string inputs, std::string outputs, std::vector<Strings> partials) {
             new (self) Description{{std::move(name), std::move(preamble), std::move(options)},
                                    std::move(inputs),
                                    std::move(outputs),
                                    std::move(partials)};
           });
  nb::class_<ElementwiseKernel>(module, "CompiledElementwise")
      .def(nb::new_([](const Description& description, std::string operation) {
        return std::make_shared<ElementwiseKernel>(description, std::move(operation));
      }))
      .def(
          "__call__",
          [](ElementwiseKernel& self, const nb::tuple& arguments, nb::handle size) {
            return call(self, arguments, [&](std::span<const Operand> operands) {
              return self(operands, to_parameter<std::optional<int64_t>>(size));
            });
          },
          nb::arg("arguments"), nb::arg("size").none());
  nb::class_<ReductionKernel>(module, "CompiledReduction")
      .def(nb::new_([](const Description& description, const std::string& map,
                       const std::string& combine, const std::string& finish,
                       const std::string& identity, const std::string& type) {
        return std::make_shared<ReductionKernel>(
            description, ReductionKernel::Steps{map, combine, finish, identity, type});
      }))
      .def(
          "__call__",
          [](ReductionKernel& self, const nb::tuple& arguments, nb::handle axis, bool keepdims) {
            return call(self, arguments, [&](std::span<const Operand> operands) {
              return self(operands, to_parameter<std::optional<Dims>>(axis), keepdims);
            });
          },
          nb::arg("arguments"), nb::arg("axis").none(), nb::arg("keepdims"));
}

}  // namespace plait::python
