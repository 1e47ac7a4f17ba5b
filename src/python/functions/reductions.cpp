/// Sums, extremes and statistics along axes.
#include "array/reduction.h"
#include "python/bindings.h"
#include "python/calls/definitions.h"
#include "python/calls/error_state.h"

namespace plait::python {
namespace {

using Reduction = Array (*)(const Array&, const ReduceOptions&);
using Axes = std::optional<Dims>;
using Type = std::optional<DType>;
using Initial = std::optional<Number>;

/// Collects the options that every reduction has, and calls it.
nb::object reduce(Reduction reduction, const Array& array, const Output& out,
                  const MaskArgument& where, ReduceOptions&& options) {
  options.where = where.get();
  const auto run = [&](const Array* target) {
    options.out = target;
    return reduction(array, options);
  };
  const Op& step = reduction == prod ? op<"multiply">() : op<"add">();
  const Operand start = options.initial ? Operand(*options.initial)
                                        : Operand(options.mean != nullptr ? *options.mean : array);
  return out.result_of(
      [&] { return watched_fold({"reduce", step, {array, start}, out.get()}, run); });
}

template <Reduction reduction>
void define_total(nb::module_& module, std::string_view name, std::string_view doc) {
  define_both(module,
              concat(name,
                     "(a, axis=None, dtype=None, out=None, keepdims=False, initial=None, "
                     "where=True)"),
              doc,
              [](const Array& array, const Axes& axes, Type dtype, const Output& out, bool keepdims,
                 const Initial& initial, const MaskArgument& where) {
                return reduce(
                    reduction, array, out, where,
                    {.axes = axes, .dtype = dtype, .keepdims = keepdims, .initial = initial});
              });
}

template <Reduction reduction>
void define_extreme(nb::module_& module, std::string_view name, std::string_view doc) {
  define_both(module,
              concat(name, "(a, axis=None, out=None, keepdims=False, initial=None, where=True)"),
              doc,
              [](const Array& array, const Axes& axes, const Output& out, bool keepdims,
                 const Initial& initial, const MaskArgument& where) {
                return reduce(reduction, array, out, where,
                              {.axes = axes, .keepdims = keepdims, .initial = initial});
              });
}

template <Reduction reduction>
void define_quantifier(nb::module_& module, std::string_view name, std::string_view doc) {
  define_both(module, concat(name, "(a, axis=None, out=None, keepdims=False, *, where=True)"), doc,
              [](const Array& array, const Axes& axes, const Output& out, bool keepdims,
                 const MaskArgument& where) {
                return reduce(reduction, array, out, where, {.axes = axes, .keepdims = keepdims});
              });
}

/// An argument `mean=`, for an array of type `dtype`.
Array to_centre(nb::handle object, DType dtype) {
  const OperandArgument argument(object);
  const Operand centre = argument;
  if (centre.is_array()) return centre.array();
  return centre.number().to_array(promote(OperandType{dtype}, centre.type()).dtype);
}

template <Reduction reduction>
void define_spread(nb::module_& module, std::string_view name, std::string_view doc) {
  define_both(module,
              concat(name,
                     "(a, axis=None, dtype=None, out=None, ddof=0, keepdims=False, *, "
                     "where=True, mean=None, correction=None)"),
              doc,
              [](const Array& array, const Axes& axes, Type dtype, const Output& out, double ddof,
                 bool keepdims, const MaskArgument& where, nb::handle known_mean,
                 std::optional<double> correction) {
                std::optional<Array> centre;
                if (!known_mean.is_none()) centre = to_centre(known_mean, array.dtype());
                if (correction && ddof != 0) throw ValueError("give ddof or correction, not both");
                return reduce(reduction, array, out, where,
                              {.axes = axes,
                               .dtype = dtype,
                               .keepdims = keepdims,
                               .ddof = correction.value_or(ddof),
                               .mean = centre ? &*centre : nullptr});
              });
}

template <Reduction reduction>
void define_search(nb::module_& module, std::string_view name, std::string_view doc) {
  define_both(
      module, concat(name, "(a, axis=None, out=None, *, keepdims=False)"), doc,
      [](const Array& array, std::optional<int64_t> axis, const Output& out, bool keepdims) {
        const ReduceOptions options{
            .axes = axis ? Axes(Dims{*axis}) : Axes(), .out = out.get(), .keepdims = keepdims};
        return out.result_of([&] { return reduction(array, options); });
      });
}

}  // namespace

void define_reductions(nb::module_& module) {
  define_total<sum>(module, "sum", "The sum along some axes, or all.");
  define_total<prod>(module, "prod", "The product along some axes, or all.");
  define_extreme<min>(module, "min", "The least element along some axes, or NaN if there is one.");
  define_extreme<max>(module, "max",
                      "The greatest element along some axes, or NaN if there is one.");
  define_quantifier<any>(module, "any", "Whether any element along some axes is true.");
  define_quantifier<all>(module, "all", "Whether every element along some axes is true.");
  define_spread<var>(module, "var", "The variance along some axes, or all.");
  define_spread<standard_deviation>(module, "std",
                                    "The standard deviation along some axes, or all.");
  define_search<argmin>(module, "argmin", "The position of the first least element.");
  define_search<argmax>(module, "argmax", "The position of the first greatest element.");
  define_both(module, "mean(a, axis=None, dtype=None, out=None, keepdims=False, *, where=True)",
              "The average along some axes, or all.",
              [](const Array& array, const Axes& axes, Type dtype, const Output& out, bool keepdims,
                 const MaskArgument& where) {
                return reduce(mean, array, out, where,
                              {.axes = axes, .dtype = dtype, .keepdims = keepdims});
              });
}

}  // namespace plait::python
