#include "kernel/elements/kernels.h"

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/placement.h"
#include "array/tracing/tracing.h"
#include "array/views.h"
#include "array/write.h"
#include "base/error.h"
#include "transform/derivatives.h"
#include "transform/partials.h"

namespace plait::kernel {
namespace {

DType type_of(const Parameter& parameter, std::span<const Scope::Type> letters) {
  return find_type(parameter.type, letters).value_or(DType{});
}

Scope::Variable extent(std::string_view name, const Dims& shape) {
  return {name, DType::int64, Number(element_count(shape)).to_array(DType::int64),
          Scope::Role::extent};
}

/// Gives a snippet that asks for them the element's number `i`, and the count `_ind.size()`.
void declare_position(Scope& scope, const Snippet& snippet, const Parameters& parameters,
                      const Dims& shape) {
  if (snippet.mentions("_ind")) scope.variables.push_back(extent("_ind", shape));
  if (!snippet.mentions("i") || parameters.has("i")) return;
  scope.variables.push_back(
      {"i", DType::int64, reshape(positions(element_count(shape)), shape), Scope::Role::position});
}

bool has_raw(const std::vector<Parameter>& parameters) {
  return std::ranges::any_of(parameters, &Parameter::is_raw);
}

}  // namespace

ElementKernel::ElementKernel(const Description& description)
    : setting_(std::make_shared<const Setting>(description.setting)),
      parameters_(name(), description.inputs, description.outputs) {
  const size_t inputs = parameters_.inputs().size();
  const size_t outputs = parameters_.outputs().size();
  if (!description.partials.empty() && description.partials.size() != outputs) {
    throw ValueError(name(), " has ", outputs, " outputs, and needs a list of partials for each");
  }
  if (!description.partials.empty() && has_raw(parameters_.outputs()))
    throw ValueError(name(), ": partials can't describe a raw output");
  const auto own = std::make_shared<const Setting>(
      Setting{concat("a partial of ", name()), setting_->preamble, setting_->options});
  for (const std::vector<std::string>& texts : description.partials) {
    if (texts.size() != inputs)
      throw ValueError(name(), " has ", inputs, " inputs, but ", texts.size(), " partials");
    std::vector<Snippet>& row = partials_.emplace_back();
    for (const std::string& text : texts)
      row.push_back(Snippet::expression(own, concat("partials[", row.size(), "]"), text));
  }
}

Arrays ElementKernel::broadcast(const std::vector<Parameter>& parameters,
                                std::span<const Array> arrays, Dims& shape) const {
  for (size_t i = 0; i < arrays.size(); ++i) {
    if (parameters[i].is_raw() || broadcast_with(shape, arrays[i].shape())) continue;
    throw ValueError(name(), ": arguments could not be broadcast together with shapes ", shape, " ",
                     arrays[i].shape());
  }
  Arrays spread(arrays.begin(), arrays.end());
  for (size_t i = 0; i < arrays.size(); ++i) {
    if (!parameters[i].is_raw())
      spread[i] = arrays[i].view(broadcast_layout(arrays[i].layout(), shape));
  }
  return spread;
}

void ElementKernel::declare(Scope& scope, const std::vector<Parameter>& parameters,
                            std::span<const Array> values) {
  for (size_t i = 0; i < parameters.size(); ++i) {
    scope.variables.push_back({parameters[i].name, type_of(parameters[i], scope.types),
                               values.empty() ? std::nullopt : std::optional(values[i]),
                               parameters[i].role});
  }
}

Arrays ElementKernel::with_partials(const Types& types, const Arrays& inputs,
                                    const ArrayFunction& compute) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Parameter& input = parameters_.inputs()[i];
    if (!input.is_raw() || !is_differentiated(inputs[i])) continue;
    throw TypeError(name(), " can't be differentiated by its raw input ", input.name,
                    ". Index the array before the call, or use plait.custom_vjp");
  }
  const auto forward = [&](const Arrays& constants) {
    Forward step{with_partials(types, constants, compute), constants, {}};
    step.residuals.insert(step.residuals.end(), step.outputs.begin(), step.outputs.end());
    step.backward = [self = shared_from_this(), types](const Arrays& values, const Arrays& seeds) {
      return self->pull_back(types, values, seeds);
    };
    return step;
  };
  return custom_vjp(compute, forward, inputs);
}

Arrays ElementKernel::pull_back(const Types& types, const Arrays& values,
                                const Arrays& cotangents) {
  if (partials_.empty())
    throw TypeError("the kernel ", name(), " can't be differentiated, as it was given no partials");
  const size_t count = parameters_.inputs().size();
  const OnDevice there(values[count].device());
  Dims shape = values[count].shape();
  broadcast(parameters_.inputs(), std::span(values).first(count), shape);
  Scope scope{types, {extent("_in_ind", shape), extent("_out_ind", values[count].shape())}};
  declare(scope, parameters_.inputs(), std::span(values).first(count));
  declare(scope, parameters_.outputs(), std::span(values).subspan(count));
  Arrays shares;
  for (size_t input = 0; input < count; ++input) {
    std::optional<Array> total;
    for (size_t output = 0; output < cotangents.size(); ++output) {
      const Array& cotangent = cotangents[output];
      if (parameters_.inputs()[input].is_raw()) continue;
      if (!is_inexact(values[input].dtype()) || !is_inexact(cotangent.dtype())) continue;
      Snippet& partial = partials_[output][input];
      Scope own = scope;
      declare_position(own, partial, parameters_, shape);
      const DType dtype = promote(values[input].dtype(), cotangent.dtype());
      const Array share =
          apply<"chain">({cotangent, conjugate(partial.evaluate(std::move(own), dtype, shape))});
      total = total ? apply<"add">({*total, share}) : share;
    }
    shares.push_back(total ? *total : zeros_like(values[input]));
  }
  return shares;
}

Arrays ElementKernel::deliver(Arrays results, const Arrays& outputs) const {
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i].shape() == results[i].shape()) continue;
    throw ValueError(name(), ": the output ", parameters_.outputs()[i].name, " has shape ",
                     outputs[i].shape(), ", but the result has shape ", results[i].shape());
  }
  for (size_t i = 0; i < outputs.size(); ++i) assign(outputs[i], results[i]);
  for (Array& result : results) result.set_scalar(result.ndim() == 0);
  return outputs.empty() ? results : outputs;
}

ElementwiseKernel::ElementwiseKernel(const Description& description, std::string operation)
    : ElementKernel(description), operation_(setting(), "operation", std::move(operation)) {}

Arrays ElementwiseKernel::operator()(std::span<const Operand> given, std::optional<int64_t> size) {
  const Arguments arguments = parameters().match(given);
  Dims shape = size ? Dims{*size} : Dims();
  check_shape(shape, 1);
  broadcast(parameters().outputs(), arguments.outputs, shape);
  const Arrays inputs = broadcast(parameters().inputs(), arguments.inputs, shape);
  if (shape.empty() && (has_raw(parameters().inputs()) || has_raw(parameters().outputs())))
    throw ValueError(name(), ": raw arrays don't tell the length of the loop, so give size=");
  for (const Array& output : arguments.outputs) {
    if (!is_differentiated(output)) continue;
    throw TypeError(name(),
                    " may read what its outputs held before, and has no partials for that. ",
                    "Let it make new outputs, and assign those");
  }
  const auto plain = [&](const Arrays& values) {
    return compute(arguments.types, values, arguments.outputs, shape);
  };
  return deliver(with_partials(arguments.types, inputs, plain), arguments.outputs);
}

Arrays ElementwiseKernel::compute(const Types& types, const Arrays& inputs, const Arrays& outputs,
                                  const Dims& shape) {
  Scope scope{types, {}};
  declare(scope, parameters().inputs(), inputs);
  declare(scope, parameters().outputs(), outputs);
  for (Scope::Variable& variable : scope.variables) {
    if (variable.is_raw() && !variable.value) variable.value = zeros(shape, variable.dtype);
  }
  declare_position(scope, operation_, parameters(), shape);
  Arrays results;
  for (const Parameter& output : parameters().outputs())
    results.push_back(operation_.run(scope, output.name, shape));
  return results;
}

ReductionKernel::ReductionKernel(const Description& description, const Steps& steps)
    : ElementKernel(description),
      map_(Snippet::expression(setting(), "map_expr", steps.map)),
      combine_(Snippet::expression(setting(), "reduce_expr", steps.combine)),
      finish_(setting(), "post_map_expr", steps.finish),
      identity_(Snippet::expression(setting(), "identity", steps.identity)),
      type_(steps.type.empty() ? parameters().outputs()[0].type : steps.type) {
  if (parameters().inputs().empty()) throw ValueError(name(), ": a reduction needs an input");
  if (has_raw(parameters().outputs()))
    throw ValueError(name(), ": a reduction's outputs can't be raw");
  if (std::ranges::count(parameters().outputs(), "a", &Parameter::name) > 0)
    throw ValueError(name(), ": no output may be named a, since that is what was reduced");
}

Arrays ReductionKernel::operator()(std::span<const Operand> given, const std::optional<Dims>& axes,
                                   bool keepdims) {
  const Arguments arguments = parameters().match(given);
  Dims shape;
  const Arrays inputs = broadcast(parameters().inputs(), arguments.inputs, shape);
  const AxisMask folded =
      axes ? normalize_axes(name(), *axes, shape.size()) : all_axes(shape.size());
  const auto plain = [&](const Arrays& values) {
    return compute(arguments.types, values, shape, folded);
  };
  Arrays results = with_partials(arguments.types, inputs, plain);
  Dims kept;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (!has_axis(folded, axis)) kept.push_back(shape[axis]);
  }
  for (Array& result : results) result = keepdims ? result : reshape(result, kept);
  return deliver(std::move(results), arguments.outputs);
}

Arrays ReductionKernel::compute(const Types& types, const Arrays& inputs, const Dims& shape,
                                AxisMask axes) {
  const std::optional<DType> named = find_type(type_, types);
  if (!named) {
    throw TypeError(name(),
                    ": reduce_type must be a dtype or one of the parameters' letters, not '", type_,
                    "'");
  }
  const DType dtype = computed_type(*named);
  Scope scope{types, {}};
  scope.types.push_back({"_type_reduce", dtype});
  Scope mapping = scope;
  declare(mapping, parameters().inputs(), inputs);
  mapping.variables.push_back(extent("_in_ind", shape));
  const Array total =
      combine_.fold(scope, identity_, map_.evaluate(std::move(mapping), dtype, shape), axes);

  scope.variables = {
      {"a", dtype, total}, extent("_in_ind", shape), extent("_out_ind", total.shape())};
  declare(scope, parameters().outputs(), {});
  Arrays results;
  for (const Parameter& output : parameters().outputs())
    results.push_back(finish_.run(scope, output.name, total.shape()));
  return results;
}

}  // namespace plait::kernel
