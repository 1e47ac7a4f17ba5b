#include "array/reduction.h"

#include <algorithm>
#include <array>
#include <bit>

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/evaluation/evaluate.h"
#include "array/evaluation/fold.h"
#include "array/functions/combiner.h"
#include "array/functions/formulas.h"
#include "array/functions/joining.h"
#include "array/functions/truths.h"
#include "array/views.h"
#include "array/write.h"
#include "base/error.h"
#include "ops/typing.h"

namespace plait {
namespace {

/// The type that a kernel folds in, for a result of type `dtype`. Narrow integers wrap to the same
/// value whether they are narrowed at each step or at the end.
DType accumulator_type(const Op& reduction, DType dtype) {
  if (dtype == DType::float16) return DType::float32;
  // Any byte but 0 is true, and none must beat another.
  if (dtype == DType::boolean && reduction.types == TypeRule::index) return DType::uint8;
  const bool grows = &reduction == &op<"sum">() || &reduction == &op<"prod">();
  return grows && dtype < DType::int64 ? DType::int64 : dtype;
}

/// One call of a reduction function. Its steps keep the reduced axes, and `finish` drops them.
class Call {
 public:
  Call(std::string_view name, const Array& array, const ReduceOptions& options)
      : name_(name), options_(options), array_(array), is_shared_(array.is_shared()) {
    array_.set_borrowed(true);
    if (options.axes) axes_ = checked_axes(*options.axes);
    if (options.where != nullptr) check_mask(*options.where);
    if (options.out != nullptr) check_out(*options.out);
    if (options.mean != nullptr && !broadcasts_to(options.mean->shape(), array.shape())) {
      throw ValueError(name, ": 'mean' of shape ", options.mean->shape(),
                       " does not broadcast to shape ", array.shape());
    }
  }

  const Array& array() const { return array_; }

  /// The type that was asked for, or else `natural`, widened to that of `out`.
  DType dtype_or(DType natural) const {
    if (options_.dtype) return *options_.dtype;
    return options_.out != nullptr ? promote(natural, options_.out->dtype()) : natural;
  }

  /// Folds `values` as `dtype`, minding `where` and `initial`.
  Array reduce(const Op& reduction, const Array& values, DType dtype,
               std::optional<Number> identity) const {
    const std::optional<Number>& initial = options_.initial;
    if (element_count(values.shape(), axes_) == 0) return at_start(values, dtype, identity);
    Array result = fold_as(reduction, values, dtype, identity);
    if (initial) {
      result = plait::apply(*folding_op(reduction), {result, initial->to_array(dtype)});
    }
    return reduction.types == TypeRule::index ? result : as_type(result, dtype);
  }

  /// As `reduce`, for a reorderable operation that has no reduction of its own.
  Array reduce_pairwise(const Combiner& combiner) const {
    const auto& [combine, dtype, identity] = combiner;
    if (element_count(array_.shape(), axes_) == 0) return at_start(array_, dtype, identity);
    Array result = combiner.fold_pairwise(masked(as_type(array_, dtype), identity), axes_);
    const std::optional<Number>& start = options_.initial ? options_.initial : identity;
    return start ? plait::apply(combine, {start->to_array(dtype), result}) : result;
  }

  /// Folds from the first element to the last, along one axis or none.
  Array reduce_in_order(const Combiner& combiner) const {
    if (std::popcount(axes_) > 1) {
      throw ValueError("reduction operation '", name_,
                       "' is not reorderable, so at most one axis may be specified");
    }
    Array terms = as_type(array_, combiner.dtype);
    if (options_.where != nullptr || element_count(terms.shape(), axes_) == 0 ||
        (axes_ == 0 && options_.initial)) {
      return step_through(combiner, terms);
    }
    if (axes_ == 0) return copy(terms);
    const int axis = std::countr_zero(axes_);
    if (options_.initial) {
      terms = concatenate(std::array{at_start(terms, combiner.dtype, {}), terms}, axis);
    }
    const int64_t length = terms.shape()[axis];
    return copy(slice(combiner.scan(terms, axis), axis, length - 1, length));
  }

  Array sum(const Array& values, DType dtype) const {
    return reduce(op<"sum">(), values, dtype, Number(0));
  }

  /// The sum of `values`, over the number of them less `ddof`.
  Array average(const Array& values, DType dtype, double ddof = 0) const {
    const Array total = sum(values, dtype == DType::float16 ? DType::float32 : dtype);
    if (options_.where == nullptr) {
      const auto count = static_cast<double>(element_count(values.shape(), axes_));
      return as_type(apply<"divide">({total, Number(std::max(count - ddof, 0.0))}), dtype);
    }
    const Array count =
        sum(broadcast_to(Number(1).to_array(DType::int64), values.shape()), DType::int64);
    const Array divisor = apply<"maximum">({apply<"subtract">({count, Number(ddof)}), Number(0)});
    return as_type(apply<"divide">({total, divisor}), dtype);
  }

  Array finish(const Array& folded) const {
    Array result = folded.view(options_.keepdims ? folded.layout() : without_axes(folded.layout()));
    if (is_shared_) evaluate(Ref(result.storage().node()), shared_read_note);
    if (options_.out != nullptr) {
      assign(*options_.out, result);
      return *options_.out;
    }
    result.set_scalar(result.ndim() == 0);
    return result;
  }

 private:
  /// Gives the type of the accumulator.
  Array fold_as(const Op& reduction, const Array& values, DType dtype,
                const std::optional<Number>& identity) const {
    const DType accumulator = accumulator_type(reduction, dtype);
    const DType of_mask = &reduction == &op<"sum">() ? DType::int64 : DType::boolean;
    if (options_.where == nullptr && accumulator == of_mask) {
      if (std::optional<Array> result = fold_stored_mask(reduction, values, axes_)) return *result;
    }
    return fold(reduction, as_type(masked(as_type(values, dtype), identity), accumulator), axes_);
  }

  /// The result before any element is folded in.
  Array at_start(const Array& values, DType dtype, const std::optional<Number>& identity) const {
    const std::optional<Number>& start = options_.initial ? options_.initial : identity;
    if (start) {
      Layout layout = folded_layout(values, axes_, dtype);
      const Array filled = full(layout.shape, *start, dtype);
      return filled.view(std::move(layout));
    }
    if (options_.where != nullptr) refuse_mask();
    throw ValueError(name_, ": zero-size array of shape ", values.shape(),
                     " given to a reduction operation which has no identity");
  }

  /// `values`, with a neutral one in place of each that `where` leaves out.
  Array masked(Array values, const std::optional<Number>& identity) const {
    if (options_.where == nullptr) return values;
    const std::optional<Number>& neutral = identity ? identity : options_.initial;
    if (!neutral) refuse_mask();
    return apply<"where">({*options_.where, values, neutral->to_array(values.dtype())});
  }

  [[noreturn]] void refuse_mask() const {
    throw ValueError(name_, " has no identity, so 'where' needs 'initial'");
  }

  /// One element-wise step for each position along the axis.
  Array step_through(const Combiner& combiner, const Array& terms) const {
    Array result = at_start(terms, combiner.dtype, {});
    const Array mask = broadcast_to(
        options_.where != nullptr ? *options_.where : Number(true).to_array(DType::boolean),
        terms.shape());
    const int64_t count = element_count(terms.shape(), axes_);
    for (int64_t i = 0; i < count; ++i) {
      const auto part = [&](const Array& whole) {
        return axes_ == 0 ? whole : slice(whole, std::countr_zero(axes_), i, i + 1);
      };
      const Array next = plait::apply(combiner.op, {result, part(terms)});
      result = apply<"where">({part(mask), next, result});
    }
    return result;
  }

  AxisMask checked_axes(const Dims& axes) const {
    // NumPy lets a 0-d array be reduced along its first or last axis.
    if (array_.ndim() == 0 && (axes == Dims{0} || axes == Dims{-1})) return 0;
    return normalize_axes(name_, axes, array_.ndim());
  }

  void check_mask(const Array& mask) const {
    if (mask.dtype() != DType::boolean) {
      throw TypeError(name_, ": 'where' must be bool, not ", mask.dtype());
    }
    if (!broadcasts_to(mask.shape(), array_.shape())) {
      throw ValueError(name_, ": 'where' of shape ", mask.shape(), " does not broadcast to shape ",
                       array_.shape());
    }
  }

  void check_out(const Array& out) const {
    check_writable(out);
    Layout expected = folded_layout(array_, axes_, out.dtype());
    if (!options_.keepdims) expected = without_axes(expected);
    if (out.shape() != expected.shape) {
      throw ValueError(name_, ": 'out' has shape ", out.shape(), ", but the result has shape ",
                       expected.shape);
    }
  }

  Layout without_axes(const Layout& layout) const {
    Layout result{{}, {}, layout.offset};
    for (int axis = 0; axis < layout.ndim(); ++axis) {
      if (!has_axis(axes_, axis)) result.add_axis(layout.shape[axis], layout.strides[axis]);
    }
    return result;
  }

  std::string_view name_;
  const ReduceOptions& options_;
  Array array_;
  bool is_shared_;
  AxisMask axes_ = all_axes(array_.ndim());
};

Array accumulate(const Op& reduction, Number identity, const Array& array,
                 const ReduceOptions& options) {
  DType natural = array.dtype();
  if (natural < DType::int64) {
    natural = kind_of(natural) == Kind::unsigned_integer ? DType::uint64 : DType::int64;
  }
  const Call call(reduction.name, array, options);
  return call.finish(call.reduce(reduction, call.array(), call.dtype_or(natural), identity));
}

Array extreme(const Op& reduction, const Array& array, const ReduceOptions& options) {
  const Call call(reduction.name, array, options);
  return call.finish(call.reduce(reduction, call.array(), array.dtype(), std::nullopt));
}

Array find_extreme(const Op& reduction, const Array& array, const ReduceOptions& options) {
  if (options.axes && options.axes->size() != 1) {
    throw TypeError(reduction.name, ": 'axis' must be an integer, not ", *options.axes);
  }
  if (options.out != nullptr && !can_cast(options.out->dtype(), DType::int64)) {
    throw TypeError(reduction.name, ": 'out' must have an integer type, not ",
                    options.out->dtype());
  }
  return extreme(reduction, array, options);
}

Array test(std::string_view name, const Op& reduction, bool identity, const Array& array,
           const ReduceOptions& options) {
  const Call call(name, array, options);
  return call.finish(call.reduce(reduction, call.array(), DType::boolean, Number(identity)));
}

DType averaging_type(const Array& array, const ReduceOptions& options) {
  return options.dtype.value_or(is_inexact(array.dtype()) ? array.dtype() : DType::float64);
}

/// Two passes: the mean of the squares less the square of the mean cancels badly far from zero.
Array variance(const Call& call, const ReduceOptions& options) {
  const DType dtype = averaging_type(call.array(), options);
  const DType wide = dtype == DType::float16 ? DType::float32 : dtype;
  const Array centre = options.mean != nullptr
                           ? as_type(*options.mean, promote(options.mean->dtype(), wide))
                           : call.average(call.array(), wide);
  const Array deviation = apply<"subtract">({call.array(), centre});
  Array squares = apply<"square">({apply<"real">({deviation})});
  if (is_complex(deviation.dtype())) {
    squares = apply<"add">({squares, apply<"square">({apply<"imag">({deviation})})});
  }
  const DType natural = options.mean != nullptr ? promote(dtype, options.mean->dtype()) : dtype;
  return call.average(squares, options.dtype.value_or(real_dtype(natural)), options.ddof);
}

/// The reduction that repeats an operation, if there is one.
const Op* reduction_by(const Op& combine) {
  if (combine.name == "add") return &op<"sum">();
  if (combine.name == "multiply") return &op<"prod">();
  if (is_among(combine, {"maximum", "logical_or"})) return &op<"max">();
  return is_among(combine, {"minimum", "logical_and"}) ? &op<"min">() : nullptr;
}

}  // namespace

Array sum(const Array& array, const ReduceOptions& options) {
  return accumulate(op<"sum">(), 0, array, options);
}

Array prod(const Array& array, const ReduceOptions& options) {
  return accumulate(op<"prod">(), 1, array, options);
}

Array min(const Array& array, const ReduceOptions& options) {
  return extreme(op<"min">(), array, options);
}

Array max(const Array& array, const ReduceOptions& options) {
  return extreme(op<"max">(), array, options);
}

Array reduce(const Op& combine, const Array& array, const ReduceOptions& options) {
  const Combiner combiner = Combiner::of(combine, array.dtype(), options.dtype, options.out);
  const Call call(combine.name, array, options);
  if (const Op* const reduction = reduction_by(combiner.op)) {
    return call.finish(call.reduce(*reduction, call.array(), combiner.dtype, combiner.identity));
  }
  return call.finish(is_reorderable(combine) ? call.reduce_pairwise(combiner)
                                             : call.reduce_in_order(combiner));
}

Array argmin(const Array& array, const ReduceOptions& options) {
  return find_extreme(op<"argmin">(), array, options);
}

Array argmax(const Array& array, const ReduceOptions& options) {
  return find_extreme(op<"argmax">(), array, options);
}

Array any(const Array& array, const ReduceOptions& options) {
  return test("any", op<"max">(), false, array, options);
}

Array all(const Array& array, const ReduceOptions& options) {
  return test("all", op<"min">(), true, array, options);
}

Array mean(const Array& array, const ReduceOptions& options) {
  const Call call("mean", array, options);
  return call.finish(call.average(call.array(), averaging_type(array, options)));
}

Array var(const Array& array, const ReduceOptions& options) {
  const Call call("var", array, options);
  return call.finish(variance(call, options));
}

Array standard_deviation(const Array& array, const ReduceOptions& options) {
  const Call call("std", array, options);
  const Array squared = variance(call, options);
  return call.finish(as_type(apply<"sqrt">({squared}), squared.dtype()));
}

}  // namespace plait
