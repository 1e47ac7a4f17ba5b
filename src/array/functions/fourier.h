/// Discrete Fourier transforms along one axis. The host supplies the arithmetic, and this file the
/// types, the derivatives and the threads.
#pragma once

#include <optional>

#include "array/array.h"
#include "backend/cpu/opaque.h"

namespace plait {

struct FourierTransform {
  /// The direction that is divided by the length. `ortho` divides each by its square root.
  enum class Norm : uint8_t { backward, ortho, forward };

  bool is_inverse;
  bool is_real;  ///< The signal is real, so only the first half of the spectrum is kept.
  Norm norm;
};

/// Transforms each line along `axis`. The types and lengths fit the transform, and the strides are
/// any. It may be called on several threads at once, none of which holds the engine lock. It
/// returns false if the host is shutting down, and no longer lets this thread in.
using FourierKernel = bool (*)(FourierTransform transform, cpu::Elements result,
                               cpu::Elements input, int axis);

void set_fourier_kernel(FourierKernel kernel);

/// As NumPy's `fft`, `ifft`, `rfft` and `irfft`. `length` is the signal's, and the input is cut or
/// padded with zeros to suit it.
Array fourier(FourierTransform transform, const Array& array, std::optional<int64_t> length,
              int64_t axis);

}  // namespace plait
