#include "array/functions/accumulation.h"

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <vector>

#include "array/elementwise.h"
#include "array/functions/combiner.h"
#include "array/functions/formulas.h"
#include "array/functions/joining.h"
#include "array/indexing/taking.h"
#include "array/indexing/update_at.h"
#include "array/tracing/tracing.h"
#include "array/views.h"
#include "array/write.h"
#include "base/error.h"

namespace plait {
namespace {

/// With this many elements to a run, reducing each by itself repays the cost of a call.
constexpr int64_t long_run = 8192;

/// Up to this many terms, a sum in sequence is as accurate as a pairwise one's blocks.
constexpr int64_t short_sum = 32;

struct Run {
  int64_t begin;
  int64_t length;
};

int single_axis(std::string_view method, const Array& array, const ReduceOptions& options) {
  if (array.ndim() == 0) throw TypeError("cannot ", method, " on a scalar");
  const AxisMask axes =
      options.axes ? normalize_axes(method, *options.axes, array.ndim()) : all_axes(array.ndim());
  if (!std::has_single_bit(axes)) {
    throw ValueError(method, " takes exactly one axis, but was given ", std::popcount(axes));
  }
  return std::countr_zero(axes);
}

Array deliver(std::string_view method, const Array& result, const Array* out) {
  if (out == nullptr) return result;
  if (out->shape() != result.shape()) {
    throw ValueError(method, ": 'out' has shape ", out->shape(), ", but the result has shape ",
                     result.shape());
  }
  assign(*out, result);
  return *out;
}

/// A row of two int64 for each run, laid out as `Run` is.
Array find_runs(const Op& op, const Array& starts, int64_t extent) {
  if (starts.ndim() != 1) {
    throw ValueError("reduceat: the indices must be 1-d, but have shape ", starts.shape());
  }
  const Array known = astype(concrete(starts, "reduceat", Reading::decision), DType::int64,
                             Order::c, Casting::safe);
  const std::span begins(reinterpret_cast<const int64_t*>(known.data()), known.size());
  Array table = Array::allocated(c_layout({known.size(), 2}, sizeof(int64_t)), DType::int64);
  auto* const runs = reinterpret_cast<Run*>(table.data());
  int64_t end = extent;
  for (int64_t i = known.size() - 1; i >= 0; end = begins[i--]) {
    if (begins[i] < 0 || begins[i] >= extent) {
      throw IndexError("index ", begins[i], " out-of-bounds in ", op.name, ".reduceat [0, ", extent,
                       ")");
    }
    runs[i] = {begins[i], std::max<int64_t>(end - begins[i], 1)};
  }
  return table;
}

std::span<const Run> runs_in(const Array& table) {
  return {reinterpret_cast<const Run*>(table.data()), static_cast<size_t>(table.shape()[0])};
}

/// `Combiner::fold_runs`, in primitives that a transform can follow.
Array fold_by_scattering(const Op& op, const Array& terms, std::span<const Run> runs, int axis) {
  std::vector<int64_t> firsts;
  std::vector<int64_t> others;
  std::vector<int64_t> owners;
  for (const Run run : runs) {
    for (int64_t i = 1; i < run.length; ++i) others.push_back(run.begin + i);
    owners.resize(others.size(), std::ssize(firsts));
    firsts.push_back(run.begin);
  }
  const auto pick = [&](const std::vector<int64_t>& places) {
    return take(terms, positions_from(places), axis, IndexMode::raise, nullptr);
  };
  Array result = pick(firsts);
  const std::array<Selector, 1> key{positions_from(owners)};
  const Array values = swapaxes(pick(others), 0, axis);
  update_at(op, swapaxes(result, 0, axis), key, &values);
  return result;
}

Array fold_short_runs(const Combiner& combiner, const Array& terms, const Array& table, int axis) {
  return terms.is_traced() ? fold_by_scattering(combiner.op, terms, runs_in(table), axis)
                           : combiner.fold_runs(terms, table, axis);
}

Array fold_long_runs(const Op& op, const Array& terms, std::span<const Run> runs, int axis) {
  std::vector<Array> results;
  for (const Run run : runs) {
    const Array part = slice(terms, axis, run.begin, run.begin + run.length);
    const ReduceOptions options{.axes = Dims{axis}, .dtype = terms.dtype(), .keepdims = true};
    results.push_back(run.length == 1 ? part : reduce(op, part, options));
  }
  return concatenate(results, axis);
}

Array fold_runs(const Combiner& combiner, const Array& terms, const Array& table, int axis) {
  const std::span<const Run> runs = runs_in(table);
  const Op& combine = combiner.op;
  const bool needs_checks = &combine == &op<"power">() && is_integer(combiner.dtype);
  if (!runs.empty() && (terms.size() / std::ssize(runs) >= long_run || needs_checks)) {
    return fold_long_runs(combine, terms, runs, axis);
  }
  const auto is_long = [](Run run) { return run.length > short_sum; };
  const bool is_widened = &combine == &op<"add">() && is_inexact(combiner.dtype) &&
                          real_dtype(combiner.dtype) != DType::float64 &&
                          std::ranges::any_of(runs, is_long);
  if (!is_widened) return fold_short_runs(combiner, terms, table, axis);
  const Array wide = astype(terms, promote(combiner.dtype, DType::float64));
  return as_type(fold_short_runs(Combiner::of(combine, wide.dtype()), wide, table, axis),
                 combiner.dtype);
}

}  // namespace

Array accumulate(const Op& op, const Array& array, const ReduceOptions& options) {
  const int axis = single_axis("accumulate", array, options);
  const Combiner combiner = Combiner::of(op, array.dtype(), options.dtype, options.out);
  return deliver("accumulate", combiner.scan(array, axis), options.out);
}

Array reduce_at(const Op& op, const Array& array, const Array& starts,
                const ReduceOptions& options) {
  const int axis = single_axis("reduceat", array, options);
  const Combiner combiner = Combiner::of(op, array.dtype(), options.dtype, options.out);
  const Array table = find_runs(op, starts, array.shape()[axis]);
  return deliver("reduceat", fold_runs(combiner, as_type(array, combiner.dtype), table, axis),
                 options.out);
}

}  // namespace plait
