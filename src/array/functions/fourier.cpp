#include "array/functions/fourier.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <utility>

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/primitive.h"
#include "array/routine.h"
#include "array/views.h"
#include "array/write.h"
#include "base/error.h"
#include "base/host.h"
#include "base/thread_pool.h"

namespace plait {
namespace {

using Norm = FourierTransform::Norm;

/// Taking the host's lock and calling it, which is also enough for the engine to let go of its own.
constexpr double call_microseconds = 20;

/// For one element in one of the log2(length) passes.
constexpr double butterfly_microseconds = 1e-3;

/// Each call works out its twiddle factors afresh, which costs about as much as one line.
constexpr int64_t fewest_lines_per_task = 16;
constexpr double task_microseconds = 500;

FourierKernel host_kernel = nullptr;

Layout part_of(Layout layout, int axis, int64_t begin, int64_t end) {
  layout.offset += begin * layout.strides[axis];
  layout.shape[axis] = end - begin;
  return layout;
}

Array resized(const Array& array, int axis, int64_t length) {
  const int64_t present = array.shape()[axis];
  if (length <= present) return array.view(part_of(array.layout(), axis, 0, length));
  Dims shape = array.shape();
  shape[axis] = length;
  Array padded = zeros_like(array, {.shape = std::move(shape)});
  assign(padded.view(part_of(padded.layout(), axis, 0, present)), array);
  return padded;
}

/// Multiplies the terms of a half spectrum that also stand for their mirror images.
Array scale_mirrored(const Array& spectrum, int axis, int64_t length, double factor) {
  Dims line(spectrum.ndim(), 1);
  line[axis] = spectrum.shape()[axis];
  const Array weights = full(line, Number(1), real_dtype(spectrum.dtype()));
  assign(weights.view(part_of(weights.layout(), axis, 1, (length + 1) / 2)), Number(factor));
  return apply<"multiply">({spectrum, weights});
}

class Fourier final : public Routine {
 public:
  // The host's code may raise anything, so it is kept to its own statement.
  Fourier(std::string_view label, FourierTransform transform)
      : Routine(label, 1, Errors::from_data), transform_(transform) {}

  void run(cpu::Elements result, std::span<const cpu::Elements> inputs,
           AxisMask axes) const override {
    const int axis = std::countr_zero(axes);
    if (!run_on_pool(result, inputs, axis) && !host_kernel(transform_, result, inputs[0], axis)) {
      throw RuntimeError(name, " can't run while Python is shutting down");
    }
  }

  double microseconds(cpu::Elements result,
                      std::span<const cpu::Elements> /*inputs*/) const override {
    const auto longest = static_cast<double>(std::ranges::max(result.layout.shape));
    const auto size = static_cast<double>(result.layout.size());
    return call_microseconds + size * std::log2(longest + 1) * butterfly_microseconds;
  }

  Change tangent(const Call& call, std::span<const Change> tangents) const override {
    if (!tangents[0]) return std::nullopt;
    const int axis = std::countr_zero(call.axes);
    return fourier(transform_, *tangents[0], length_of(call, axis), axis);
  }

  /// The adjoint goes the other way, with the same scale.
  Change cotangent(const Call& call, int /*input*/, const Array& cotangent) const override {
    constexpr std::array opposites{Norm::forward, Norm::ortho, Norm::backward};
    const FourierTransform adjoint{!transform_.is_inverse, transform_.is_real,
                                   opposites[static_cast<int>(transform_.norm)]};
    const int axis = std::countr_zero(call.axes);
    const int64_t length = length_of(call, axis);
    const Array spread = broadcast_to(cotangent, call.result.shape());
    if (!transform_.is_real) return fourier(adjoint, spread, length, axis);
    if (adjoint.is_inverse) {
      return fourier(adjoint, scale_mirrored(spread, axis, length, 0.5), length, axis);
    }
    return scale_mirrored(fourier(adjoint, spread, length, axis), axis, length, 2);
  }

 private:
  /// Returns false if it is left to this thread.
  bool run_on_pool(cpu::Elements result, std::span<const cpu::Elements> inputs, int axis) const {
    const Dims& shape = result.layout.shape;
    const Dims order = stride_order(result.layout);
    const auto* const outer = std::ranges::find_if(
        order, [&](int64_t other) { return other != axis && shape[other] > 1; });
    // The pool's threads would wait for ever for a lock that this one holds.
    if (outer == order.end() || host().holds_lock()) return false;

    const auto split = static_cast<int>(*outer);
    const int64_t most =
        std::min(result.layout.size() / shape[axis] / fewest_lines_per_task,
                 static_cast<int64_t>(microseconds(result, inputs) / task_microseconds));
    const int64_t tasks = std::clamp<int64_t>(most, 1, shape[split]);
    std::atomic<bool> was_refused = false;
    parallel_for(tasks, num_threads(), [&](int64_t task, int worker) {
      if (worker == 0) poll_interrupt();
      const int64_t begin = shape[split] * task / tasks;
      const int64_t end = shape[split] * (task + 1) / tasks;
      const Layout written = part_of(result.layout, split, begin, end);
      const Layout read = part_of(inputs[0].layout, split, begin, end);
      if (!host_kernel(transform_, {result.base, written, result.dtype},
                       {inputs[0].base, read, inputs[0].dtype}, axis)) {
        was_refused = true;
      }
    });
    return !was_refused;
  }

  int64_t length_of(const Call& call, int axis) const {
    return (transform_.is_inverse ? call.result : call.inputs[0]).shape()[axis];
  }

  FourierTransform transform_;
};

const Fourier& routine_for(FourierTransform transform) {
  static const auto& routines = *new std::array<Fourier, 12>{{
      {"fft", {false, false, Norm::backward}},
      {"ifft", {true, false, Norm::backward}},
      {"rfft", {false, true, Norm::backward}},
      {"irfft", {true, true, Norm::backward}},
      {"fft_ortho", {false, false, Norm::ortho}},
      {"ifft_ortho", {true, false, Norm::ortho}},
      {"rfft_ortho", {false, true, Norm::ortho}},
      {"irfft_ortho", {true, true, Norm::ortho}},
      {"fft_forward", {false, false, Norm::forward}},
      {"ifft_forward", {true, false, Norm::forward}},
      {"rfft_forward", {false, true, Norm::forward}},
      {"irfft_forward", {true, true, Norm::forward}},
  }};
  return routines[4 * static_cast<int>(transform.norm) + 2 * int{transform.is_real} +
                  int{transform.is_inverse}];
}

}  // namespace

void set_fourier_kernel(FourierKernel kernel) { host_kernel = kernel; }

Array fourier(FourierTransform transform, const Array& array, std::optional<int64_t> length,
              int64_t axis) {
  const Fourier& routine = routine_for(transform);
  if (host_kernel == nullptr) throw RuntimeError(routine.name, " needs NumPy, and so Python");
  const bool reads_signal = transform.is_real && !transform.is_inverse;
  const bool writes_signal = transform.is_real && transform.is_inverse;
  if (reads_signal && is_complex(array.dtype())) {
    throw TypeError("rfft: the input must be real, but is ", array.dtype());
  }
  const int along = normalize_axis(routine.name, axis, array.ndim());
  const int64_t present = array.shape()[along];
  const int64_t points = length.value_or(writes_signal ? 2 * (present - 1) : present);
  if (points < 1) throw ValueError("invalid number of FFT data points (", points, ") specified");

  const DType spectral =
      is_inexact(array.dtype()) ? promote(array.dtype(), DType::complex64) : DType::complex128;
  const DType read = reads_signal ? real_dtype(spectral) : spectral;
  const DType written = writes_signal ? real_dtype(spectral) : spectral;
  Dims shape = array.shape();
  shape[along] = reads_signal ? points / 2 + 1 : points;
  check_allocation(shape, written);

  const Array input = resized(array, along, writes_signal ? points / 2 + 1 : points);
  Array result = primitive(routine, {as_type(input, read)}, written,
                           packed_layout(shape, itemsize(written), stride_order(array.layout())),
                           axis_bit(along));
  // NumPy computes halves in single precision, and returns a real result as halves again.
  return writes_signal && array.dtype() == DType::float16 ? astype(result, DType::float16) : result;
}

}  // namespace plait
