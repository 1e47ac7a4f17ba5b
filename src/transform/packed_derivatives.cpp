/// `grad`, `value_and_grad`, `vjp`, `jvp` and `stop_gradient`, of packed functions.
#include <algorithm>

#include "array/creation.h"
#include "transform/derivatives.h"
#include "transform/packed.h"

namespace plait {
namespace {

using ffi::Any;
using ffi::Function;
using ffi::List;
using Values = std::vector<Any>;
using Pair = std::pair<Any, Any>;
using Flag = std::optional<bool>;

/// A function of one tree, run at one point. `name` is the transform's, for errors.
class Linearized {
 public:
  Linearized(std::string_view name, FunctionRef<Any(const Any&)> function, const Any& point)
      : name_(name), linear_(linearize(function, point)) {}

  Any value() const { return output_.result(linear_.outputs()); }

  Any pull_back(const Any& cotangent) const {
    return input_.result(linear_.pull_back(arrays_like(output_, cotangent, "cotangent", "output")));
  }

  Any push_forward(const Any& tangent) const {
    return output_.result(linear_.push_forward(arrays_like(input_, tangent, "tangent", "input")));
  }

 private:
  Linearization linearize(FunctionRef<Any(const Any&)> function, const Any& point) {
    Arrays inputs;
    input_ = Outline(with_only_arrays(point, concat(name_, ": the inputs")), inputs);
    const auto run = [&](const Arrays& traced) {
      const Any result = function(input_.filled(traced));
      Arrays outputs;
      output_ = Outline(with_only_arrays(result, concat(name_, ": the outputs")), outputs);
      return outputs;
    };
    return {run, inputs};
  }

  Arrays arrays_like(const Outline& outline, const Any& tree, std::string_view what,
                     std::string_view model) const {
    std::optional<Arrays> arrays =
        outline.arrays_of(with_only_arrays(tree, concat(name_, ": the ", what, "s")));
    if (arrays) return *std::move(arrays);
    throw ValueError(name_, ": the ", what, "'s tree differs from the ", model, "'s: it is ",
                     tree.description());
  }

  std::string_view name_;
  Outline input_;
  Outline output_;
  Linearization linear_;
};

DType type_of_real_scalar(std::string_view name, const Any& value) {
  const Array* const array = array_in(value);
  if (array != nullptr && array->ndim() == 0 && is_floating(array->dtype())) return array->dtype();
  throw TypeError(name, " needs a real floating scalar output, but found ", value.description());
}

struct Gradient {
  /// The value is paired with the auxiliary result, if there is one.
  Pair value_and_gradient(Values arguments) const {
    const std::vector<Any*> places = chosen_places(arguments);
    Values point;
    for (const Any* place : places) point.push_back(*place);
    Any aux;
    const auto run = [&](const Any& traced) {
      for (size_t i = 0; i < places.size(); ++i) *places[i] = traced.as<List>()[i];
      const Any result = function.call(std::exchange(arguments, {}));
      return has_aux ? split(result, aux) : result;
    };
    // The tape dies with this frame, before anything reads the gradient, which can then fuse.
    const Linearized linearized(name, run, List::tuple(point));
    const Any value = linearized.value();
    const Any gradients =
        linearized.pull_back(full({}, Number(1), type_of_real_scalar(name, value)));
    return {has_aux ? Any(Pair(value, aux)) : value,
            is_single ? gradients.as<List>()[0] : gradients};
  }

  std::vector<Any*> chosen_places(Values& arguments) const {
    const int64_t count = std::ssize(arguments);
    std::vector<Any*> places;
    for (const int64_t position : positions) {
      if (position < -count || position >= count) {
        throw TypeError(name, ": argnums has ", position, ", but there are ", count, " arguments");
      }
      Any* const place = &arguments[position < 0 ? position + count : position];
      if (std::ranges::count(places, place) > 0) {
        throw ValueError(name, ": argnums ", positions, " names an argument twice");
      }
      places.push_back(place);
    }
    return places;
  }

  Any split(const Any& result, Any& aux) const {
    const std::optional<Pair> pair = result.try_as<Pair>();
    if (!pair) {
      throw TypeError(name, ": with has_aux the function must return a pair (output, aux), but ",
                      "it returned ", result.description());
    }
    Arrays arrays;
    const Outline outline(pair->second, arrays);
    aux = outline.result(std::move(arrays));
    return pair->first;
  }

  std::string_view name;
  Function function;
  Dims positions;
  bool is_single;
  bool has_aux;
};

Gradient gradient_of(std::string_view name, const Function& function,
                     const std::optional<Any>& argnums, Flag has_aux) {
  const Any chosen = argnums.value_or(0);
  return {name, function, chosen.as<Dims>(), !chosen.holds(PLAIT_TYPE_LIST),
          has_aux.value_or(false)};
}

Function grad(const Function& function, const std::optional<Any>& argnums, Flag has_aux) {
  const Gradient gradient = gradient_of("grad", function, argnums, has_aux);
  return transformed_function(transformed_name("grad", function), [gradient](Values arguments) {
    const auto [value, slope] = gradient.value_and_gradient(std::move(arguments));
    return gradient.has_aux ? Any(Pair(slope, value.as<List>()[1])) : slope;
  });
}

Function value_and_grad(const Function& function, const std::optional<Any>& argnums, Flag has_aux) {
  const Gradient gradient = gradient_of("value_and_grad", function, argnums, has_aux);
  return transformed_function(transformed_name("value_and_grad", function),
                              [gradient](Values arguments) {
                                return Any(gradient.value_and_gradient(std::move(arguments)));
                              });
}

Linearized linearize(std::string_view name, const Function& function, const List& primals) {
  return {name, [&](const Any& point) { return call_with(function, point); },
          List::tuple(primals.items())};
}

Pair vjp(const Function& function, const List& primals) {
  Linearized linearized = linearize("vjp", function, primals);
  const Any value = linearized.value();
  auto pullback = [linearized = std::move(linearized)](const Values& arguments) {
    if (arguments.size() == 1) return linearized.pull_back(arguments[0]);
    throw TypeError("a pullback takes 1 argument, but was given ", arguments.size());
  };
  return {value, transformed_function("pullback", std::move(pullback))};
}

Pair jvp(const Function& function, const List& primals, const List& tangents) {
  const Linearized linearized = linearize("jvp", function, primals);
  return {linearized.value(), linearized.push_forward(tangents)};
}

Any stop_gradients(const Any& tree) {
  return map_leaves(tree, [](const Any& leaf) {
    const Array* const array = array_in(leaf);
    return array != nullptr ? Any(stop_gradient(*array)) : leaf;
  });
}

[[maybe_unused]] const bool registered = [] {
  register_engine_function("transform.grad(f, argnums, has_aux)", grad);
  register_engine_function("transform.value_and_grad(f, argnums, has_aux)", value_and_grad);
  register_engine_function("transform.vjp(f, primals)", vjp);
  register_engine_function("transform.jvp(f, primals, tangents)", jvp);
  register_engine_function("transform.stop_gradient(x)", stop_gradients);
  return true;
}();

}  // namespace
}  // namespace plait
