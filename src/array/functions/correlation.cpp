#include "array/functions/correlation.h"

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/functions/strided.h"
#include "array/primitive.h"
#include "array/reduction.h"
#include "array/routine.h"
#include "array/views.h"
#include "array/write.h"
#include "backend/cpu/correlation.h"
#include "base/error.h"

namespace plait {
namespace {

constexpr double products_per_microsecond = 10'000;

/// The routine below, on the last axis of each operand, for `count` lags from `first_lag`.
Array slide(const Array& signal, const Array& kernel, const Array& first_lag, int64_t count);

int64_t length_of(const Array& lines) { return lines.shape().back(); }

class Correlation final : public Routine {
 public:
  Correlation() : Routine("correlate", 3) {}

  void run(cpu::Elements result, std::span<const cpu::Elements> inputs,
           AxisMask /*axes*/) const override {
    cpu::correlate(result, inputs[0], inputs[1], inputs[2]);
  }

  double microseconds(cpu::Elements result, std::span<const cpu::Elements> inputs) const override {
    const auto taps = static_cast<double>(inputs[1].layout.shape.back());
    return static_cast<double>(result.layout.size()) * (taps + 1) / products_per_microsecond;
  }

  Change tangent(const Call& call, std::span<const Change> tangents) const override {
    const auto term = [&](const Array& signal, const Array& kernel) {
      return slide(signal, kernel, call.inputs[2], length_of(call.result));
    };
    if (!tangents[0]) return term(call.inputs[0], *tangents[1]);
    const Array first = term(*tangents[0], call.inputs[1]);
    return tangents[1] ? apply<"add">({first, term(call.inputs[0], *tangents[1])}) : first;
  }

  Change cotangent(const Call& call, int input, const Array& cotangent) const override {
    const Array& signal = call.inputs[0];
    const Array& kernel = call.inputs[1];
    const Array& lag = call.inputs[2];
    if (input == 1) return slide(signal, cotangent, lag, length_of(kernel));
    const Array opposite = apply<"subtract">({Number(1 - length_of(kernel)), lag});
    return slide(cotangent, flip(kernel, Dims{-1}), opposite, length_of(signal));
  }
};

const Correlation correlation;

Array slide(const Array& signal, const Array& kernel, const Array& first_lag, int64_t count) {
  Dims shape = signal.shape();
  shape[shape.size() - 1] = count;
  return primitive(correlation, {signal, kernel, first_lag}, signal.dtype(),
                   c_layout(shape, itemsize(signal.dtype())));
}

/// For each of `count` lags from `first`, the part of a vector that `taps` lie on, or else zeros.
Array windows_of(const Array& vector, int64_t taps, int64_t first, int64_t count) {
  const int64_t size = itemsize(vector.dtype());
  const Array padded = zeros({count + taps - 1}, vector.dtype());
  assign(padded.view({vector.shape(), {size}, -first * size}), vector);
  return sliding_window_view(padded, {taps}, {});
}

/// As `slide`, in a loop that an accelerator can run. The padding must not meet an infinite tap.
Array slide_in_a_loop(const Array& signal, const Array& kernel, int64_t first, int64_t count) {
  const auto windows = [&](const Array& vector) {
    return windows_of(vector, kernel.size(), first, count);
  };
  const Array products = apply<"multiply">({windows(signal), kernel});
  const Array exists = windows(full(signal.shape(), Number(true)));
  return sum(apply<"where">({exists, products, Number(0)}), {.axes = Dims{1}});
}

/// Sums of integers wrap alike at any width, and a sum of bools is true if it is not zero.
DType working_type(DType dtype) {
  if (dtype == DType::float16) return DType::float32;
  return is_inexact(dtype) ? dtype : DType::uint64;
}

/// The lags from `first` on, for vectors of any types.
Array sums_of_products(const Array& a, const Array& v, int64_t first, int64_t count) {
  const DType dtype = promote(a.dtype(), v.dtype());
  const Array signal = as_type(a, working_type(dtype));
  const Array kernel = as_type(v, working_type(dtype));
  const Array lag = Number(first).to_array(DType::int64).view({{1}, {0}});
  const bool is_on_host = a.device() == nullptr && v.device() == nullptr;
  const auto sums = [&](const Array& x, const Array& y) {
    return is_on_host ? slide(x, y, lag, count) : slide_in_a_loop(x, y, first, count);
  };
  if (!is_complex(dtype)) return as_type(sums(signal, kernel), dtype);

  Array result = empty({count}, dtype);
  assign(real(result),
         apply<"subtract">({sums(real(signal), real(kernel)), sums(imag(signal), imag(kernel))}));
  assign(imag(result),
         apply<"add">({sums(real(signal), imag(kernel)), sums(imag(signal), real(kernel))}));
  return result;
}

/// The kernel is no longer than the signal. If the middle lags can't be centred, `is_early` says
/// which way they lean.
Array slide_over(const Array& signal, const Array& kernel, Lags lags, bool is_early) {
  const int64_t taps = kernel.size();
  if (lags == Lags::full)
    return sums_of_products(signal, kernel, 1 - taps, signal.size() + taps - 1);
  if (lags == Lags::valid) return sums_of_products(signal, kernel, 0, signal.size() - taps + 1);
  return sums_of_products(signal, kernel, -((is_early ? taps : taps - 1) / 2), signal.size());
}

void check_vectors(std::string_view name, const Array& a, const Array& v) {
  if (a.ndim() == 1 && v.ndim() == 1 && a.size() > 0 && v.size() > 0) return;
  throw ValueError(name, ": expected two vectors that are not empty, found shapes ", a.shape(),
                   " and ", v.shape());
}

}  // namespace

Array correlate(const Array& a, const Array& v, Lags lags) {
  check_vectors("correlate", a, v);
  const Array kernel = is_complex(v.dtype()) ? apply<"conjugate">({v}) : v;
  return v.size() > a.size() ? slide_over(flip(kernel), flip(a), lags, false)
                             : slide_over(a, kernel, lags, true);
}

Array convolve(const Array& a, const Array& v, Lags lags) {
  if (a.ndim() == 0) return convolve(reshape(a, {1}), v, lags);
  if (v.ndim() == 0) return convolve(a, reshape(v, {1}), lags);
  check_vectors("convolve", a, v);
  return v.size() > a.size() ? slide_over(v, flip(a), lags, true)
                             : slide_over(a, flip(v), lags, true);
}

}  // namespace plait
