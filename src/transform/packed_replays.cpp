/// `vmap` and `jit`, of packed functions.
#include "array/tracing/tracing.h"
#include "array/views.h"
#include "transform/packed.h"
#include "transform/trace_cache.h"
#include "transform/vmap.h"

namespace plait {
namespace {

using ffi::Any;
using ffi::Function;
using Values = std::vector<Any>;
using MaybeAxis = std::optional<int64_t>;

Array moved(const Array& array, int64_t from, int64_t to) {
  if (from == to) return array;
  normalize_axis("vmap", from != 0 ? from : to, array.ndim());
  return moveaxis(array, {from}, {to});
}

struct Mapped {
  /// An argument that is not passed whole.
  struct Sliced {
    size_t position;
    size_t first_array;
    Outline outline;
  };

  Any operator()(Values arguments) const {
    Arrays batches;
    const std::vector<Sliced> sliced = slice(arguments, batches);
    Outline result;
    const auto run = [&](std::span<const Array> examples) {
      for (const auto& [position, first_array, outline] : sliced) {
        arguments[position] = outline.filled(examples.subspan(first_array));
      }
      const Any returned = function.call(std::exchange(arguments, {}));
      Arrays outputs;
      result = Outline(with_only_arrays(returned, "vmap: the outputs"), outputs);
      return outputs;
    };
    Arrays outputs = vmap(run, batches);
    for (Array& output : outputs) output = moved(output, 0, out_axis);
    return result.result(std::move(outputs));
  }

  /// Appends the arrays that are mapped to `batches`, each with its mapped axis first.
  std::vector<Sliced> slice(const Values& arguments, Arrays& batches) const {
    if (!is_for_all && in_axes.size() != arguments.size()) {
      throw ValueError("vmap: in_axes has ", in_axes.size(), " entries, but there are ",
                       arguments.size(), " arguments");
    }
    std::vector<Sliced> sliced;
    for (size_t i = 0; i < arguments.size(); ++i) {
      const MaybeAxis axis = in_axes[is_for_all ? 0 : i];
      if (!axis) continue;
      const size_t first = batches.size();
      const Any tree = with_only_arrays(arguments[i], "vmap: the mapped arguments");
      sliced.push_back({i, first, Outline(tree, batches)});
      for (Array& batch : std::span(batches).subspan(first)) batch = moved(batch, *axis, 0);
    }
    return sliced;
  }

  Function function;
  std::vector<MaybeAxis> in_axes;
  bool is_for_all;
  int64_t out_axis;
};

Function mapped(const Function& function, const std::optional<Any>& in_axes, MaybeAxis out_axis) {
  const Any given = in_axes.value_or(0);
  const bool is_for_all = !given.holds(PLAIT_TYPE_LIST);
  const Any axes = is_for_all ? Any(ffi::List{given}) : given;
  return transformed_function(
      transformed_name("vmap", function),
      Mapped{function, axes.as<std::vector<MaybeAxis>>(), is_for_all, out_axis.value_or(0)});
}

/// A replay returns all but arrays as they were traced, so that must have no array inside it.
Any checked_result(const Any& leaf) {
  const bool is_plain = leaf.object() == nullptr || leaf.holds(PLAIT_TYPE_ARRAY) ||
                        leaf.holds(PLAIT_TYPE_STRING) || leaf.holds(PLAIT_TYPE_BYTES);
  if (is_plain) return leaf;
  throw TypeError("jit can't return ", leaf.description(),
                  ", since any arrays in it would go stale. Return them in lists or maps.");
}

struct Jitted {
  struct Traced {
    Outline key;
    Compiled compiled;
    Outline result;
  };

  Any operator()(const Values& arguments) {
    if (is_transforming()) return function.call(arguments);
    Arrays inputs;
    const Outline key(ffi::List(arguments), inputs);
    const auto found = cache.find([&](const Traced& traced) { return traced.key == key; }, inputs);
    return found ? found->result.result(found->compiled(inputs)) : trace(key, inputs);
  }

  Any trace(const Outline& key, const Arrays& inputs) {
    Outline result;
    const auto run = [&](const Arrays& traced) {
      Arrays outputs;
      result =
          Outline(map_leaves(call_with(function, key.filled(traced)), &checked_result), outputs);
      return outputs;
    };
    Arrays outputs;
    Compiled compiled(run, inputs, outputs);
    cache.offer(std::make_shared<const Traced>(Traced{key, std::move(compiled), result}), inputs);
    return result.result(std::move(outputs));
  }

  Function function;
  TraceCache<Traced> cache = {};
};

Function jitted(const Function& function) {
  return transformed_function(transformed_name("jit", function), Jitted{function});
}

[[maybe_unused]] const bool registered = [] {
  register_engine_function("transform.vmap(f, in_axes, out_axis)", mapped);
  register_engine_function("transform.jit(f)", jitted);
  return true;
}();

}  // namespace
}  // namespace plait
