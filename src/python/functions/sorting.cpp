/// Sorting, searching and counting.
#include <vector>

#include "array/elementwise.h"
#include "array/functions/counting.h"
#include "array/functions/searching.h"
#include "array/functions/sorting.h"
#include "array/tracing/tracing.h"
#include "array/write.h"
#include "python/bindings.h"
#include "python/calls/definitions.h"

namespace plait::python {
namespace {

using Axis = std::optional<int64_t>;
using Handle = nb::handle;

/// An argument that is an array or None.
class OptionalArray {
 public:
  explicit OptionalArray(Handle object) {
    if (!object.is_none()) array_.emplace(ArrayArgument(object));
  }

  const Array* get() const { return array_ ? &*array_ : nullptr; }

 private:
  std::optional<Array> array_;
};

std::string_view to_text(std::string_view name, Handle object) {
  if (!nb::isinstance<nb::str>(object)) {
    throw TypeError("'", name, "' must be a string, not ", repr_of(object));
  }
  return nb::borrow<nb::str>(object).c_str();
}

void refuse_fields(Handle order) {
  if (!order.is_none()) throw ValueError("an array of numbers has no fields: ", repr_of(order));
}

/// One stable algorithm serves for every `kind`, of which NumPy reads the first letter.
Direction direction_of(Handle kind, Handle order, Handle stable, bool descending) {
  refuse_fields(order);
  if (!kind.is_none()) {
    if (!stable.is_none()) throw ValueError("give 'kind' or 'stable', not both");
    if (to_text("kind", kind).find_first_of("qhmsQHMS") != 0) {
      throw ValueError("'kind' must be quicksort, heapsort, mergesort or stable, not ",
                       repr_of(kind));
    }
  }
  return descending ? Direction::descending : Direction::ascending;
}

Dims ranks_of(const Array& kth, Handle kind, Handle order) {
  refuse_fields(order);
  if (to_text("kind", kind) != "introselect") {
    throw ValueError("'kind' must be 'introselect', not ", repr_of(kind));
  }
  if (kth.dtype() == DType::boolean) throw ValueError("'kth' must be an integer, not a bool");
  if (!is_integer(kth.dtype())) throw TypeError("'kth' must be an integer, not ", kth.dtype());
  if (kth.ndim() > 1) throw ValueError("'kth' must be at most 1-d, not of shape ", kth.shape());
  const Array wide = astype(concrete(kth, "kth", Reading::decision), DType::int64, Order::c);
  const auto* first = reinterpret_cast<const int64_t*>(wide.data());
  Dims ranks;
  for (const int64_t rank : std::span(first, wide.size())) ranks.push_back(rank);
  return ranks;
}

Side to_side(Handle side) {
  const std::string_view text = to_text("side", side);
  if (text != "left" && text != "right") {
    throw ValueError("'side' must be 'left' or 'right', not ", repr_of(side));
  }
  return text == "left" ? Side::left : Side::right;
}

void define_sorts(nb::module_& module) {
  const std::string parameters =
      "(a, axis=-1, kind=None, order=None, *, stable=None, descending=False)";
  define_function(
      module, "sort" + parameters, "A copy in which each line along an axis is in order.",
      [](const Array& array, Axis axis, Handle kind, Handle order, Handle stable, bool descending) {
        return sort(array, axis, direction_of(kind, order, stable, descending));
      });
  define_method(array_type, "sort" + parameters, "Puts each line along an axis in order, in place.",
                [](const Array& array, int64_t axis, Handle kind, Handle order, Handle stable,
                   bool descending) {
                  assign(array, sort(array, axis, direction_of(kind, order, stable, descending)));
                });
  define_both(
      module, "argsort" + parameters, "The positions that put each line along an axis in order.",
      [](const Array& array, Axis axis, Handle kind, Handle order, Handle stable, bool descending) {
        return argsort(array, axis, direction_of(kind, order, stable, descending));
      });
  define_function(module, "lexsort(keys, axis=-1)",
                  "The positions that sort by the last key, with ties left to those before it.",
                  [](Handle keys, int64_t axis) {
                    std::vector<Array> arrays;
                    for (const Handle key : keys) arrays.emplace_back(ArrayArgument(key));
                    Array order = lexsort(arrays, axis);
                    order.set_scalar(order.ndim() == 0);
                    return order;
                  });
}

/// Turns the order of the numbers round, but leaves NaN last. It is its own inverse.
Array mirror_if(bool descending, const Array& array) {
  if (!descending) return array;
  return is_inexact(array.dtype()) ? apply<"negative">({array}) : apply<"invert">({array});
}

void define_partitions(nb::module_& module) {
  const std::string parameters =
      "(a, kth, axis=-1, kind='introselect', order=None, descending=False)";
  static constexpr auto partitioned = [](const Array& array, const Array& kth, Axis axis,
                                         Handle kind, Handle order, bool descending) {
    const Dims ranks = ranks_of(kth, kind, order);
    return mirror_if(descending, partition(mirror_if(descending, array), ranks, axis));
  };
  define_function(module, "partition" + parameters,
                  "A copy with the `kth` least element of each line in its sorted place, and none "
                  "greater before it or less after it.",
                  partitioned);
  define_method(array_type, "partition" + parameters, "Does what `partition` does, in place.",
                [](const Array& array, const Array& kth, int64_t axis, Handle kind, Handle order,
                   bool descending) {
                  assign(array, partitioned(array, kth, axis, kind, order, descending));
                });
  define_both(module, "argpartition" + parameters, "The positions that partition each line.",
              [](const Array& array, const Array& kth, Axis axis, Handle kind, Handle order,
                 bool descending) {
                return argpartition(mirror_if(descending, array), ranks_of(kth, kind, order), axis);
              });
}

void define_counts(nb::module_& module) {
  define_function(
      module, "bincount(x, /, weights=None, minlength=0)",
      "How often each integer from 0 up occurs, or the sum of the weights of its occurrences.",
      [](Handle x, const OptionalArray& weights, int64_t least_length) {
        const Array positions = ArrayArgument(x);
        // An empty list has no type to object to, and NumPy still takes a list of floats.
        const bool is_untyped = is_inexact(positions.dtype()) && !nb::hasattr(x, "dtype");
        if (is_untyped && positions.size() > 0) throw NotNative("bincount of a list of floats");
        return bincount(is_untyped ? astype(positions, DType::int64) : positions, weights.get(),
                        least_length);
      });
  define_function(module, "tally(positions, weights, length)",
                  "As `bincount`, with a fixed length to which the positions are clipped.",
                  [](const Array& positions, const OptionalArray& weights, int64_t length) {
                    return tally(positions, weights.get(), length);
                  });
}

}  // namespace

void define_sorting(nb::module_& module) {
  define_sorts(module);
  define_partitions(module);
  define_counts(module);
  define_both(
      module, "searchsorted(a, v, side='left', sorter=None)",
      "The places in a sorted array at which inserting each value would keep the order.",
      [](const Array& table, const Array& values, Handle side, const OptionalArray& sorter) {
        return searchsorted(table, values, to_side(side), sorter.get());
      });
}

}  // namespace plait::python
