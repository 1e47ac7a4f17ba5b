#include "array/functions/rounding.h"

#include <cmath>
#include <cstdlib>

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/views.h"
#include "array/write.h"
#include "base/error.h"

namespace plait {
namespace {

/// By repeated multiplication. Beyond 1e22 that is less exact than `pow`, but it is NumPy's value.
double power_of_ten(int64_t exponent) {
  double power = 1;
  for (; exponent > 0 && std::isfinite(power); --exponent) power *= 10;
  return power;
}

Array round_parts(const Array& array, int decimals) {
  Array result = empty_like(array);
  assign(real(result), round(real(array), decimals));
  assign(imag(result), round(imag(array), decimals));
  return result;
}

Array round_scaled(const Array& array, int decimals, const Array* out) {
  if (array.dtype() == DType::boolean && out == nullptr) {
    throw TypeError("round: cannot round bool to ", decimals, " decimals");
  }
  const Number scale = power_of_ten(std::abs(int64_t{decimals}));
  const auto rescale = [&](const Array& values, bool up) {
    const ApplyOptions options{.out = out, .order = Order::any};
    return up ? apply<"multiply">({values, scale}, options)
              : apply<"divide">({values, scale}, options);
  };
  const Array whole = apply<"rint">({rescale(array, decimals > 0)}, {.out = out});
  const Array result = rescale(whole, decimals < 0);
  return out == nullptr && is_integer(array.dtype()) ? astype(result, array.dtype()) : result;
}

}  // namespace

Array round(const Array& array, int decimals, const Array* out) {
  if (out != nullptr && out->size() != array.size()) {
    throw ValueError("round: invalid output shape ", out->shape(), " for shape ", array.shape());
  }

  // `positive` copies with a ufunc's rules for `out` and for scalars.
  if (is_complex(array.dtype())) {
    return apply<"positive">({round_parts(array, decimals)}, {.out = out});
  }
  if (is_integer(array.dtype()) && decimals >= 0) return apply<"positive">({array}, {.out = out});
  if (decimals == 0) return apply<"rint">({array}, {.out = out});
  return round_scaled(array, decimals, out);
}

}  // namespace plait
