#include "array/number.h"

#include <cmath>
#include <cstring>

#include "base/error.h"

namespace plait {
namespace {

using Integer = Number::Integer;

/// Stands for every int too wide for 64 bits.
constexpr Integer beyond_64_bits = Integer{1} << 100;

bool is_in_range(Integer value, DType dtype) {
  const Integer count = Integer{1} << (8 * itemsize(dtype));
  const Integer lowest = kind_of(dtype) == Kind::signed_integer ? -count / 2 : 0;
  return value >= lowest && value < lowest + count;
}

Integer to_integer(const Number& number, DType dtype) {
  Integer value = number.integer();
  if (number.kind() == DType::float64) {
    const double real = number.real();
    if (std::isnan(real)) throw ValueError("cannot convert float NaN to ", dtype);
    value = std::fabs(real) < 0x1p100 ? static_cast<Integer>(real) : beyond_64_bits;
  }
  if (!is_in_range(value, dtype)) {
    throw OverflowError(number.kind() == DType::float64 ? "float " : "Python integer ", number,
                        " out of bounds for ", dtype);
  }
  return value;
}

template <class T>
T convert(const Number& number) {
  constexpr DType dtype = dtype_of<T>;
  if constexpr (dtype == DType::boolean) {
    return number.complex() != 0.0;
  } else {
    if (!is_complex(dtype) && is_complex(number.kind())) {
      throw TypeError("cannot convert the complex number ", number, " to ", dtype);
    }
    if constexpr (is_integer(dtype)) return static_cast<T>(to_integer(number, dtype));
    if (number.kind() == DType::int64 && std::isinf(number.real())) {
      throw OverflowError("int too large to convert to float");
    }
    if constexpr (is_complex(dtype)) {
      return static_cast<T>(number.complex());
    } else {
      return static_cast<T>(number.real());
    }
  }
}

}  // namespace

Number Number::huge_integer(double nearest) {
  return {nearest < 0 ? -beyond_64_bits : beyond_64_bits, nearest};
}

Number Number::load(const std::byte* bytes, DType dtype) {
  return with_type(dtype, [&]<class T>(std::type_identity<T>) -> Number {
    if constexpr (std::is_same_v<T, bool>) {
      return *bytes != std::byte{0};
    } else {
      T value;
      std::memcpy(&value, bytes, sizeof value);
      if constexpr (is_complex(dtype_of<T>)) {
        return std::complex<double>(value);
      } else if constexpr (is_floating(dtype_of<T>)) {
        return static_cast<double>(value);
      } else {
        return std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>{value};
      }
    }
  });
}

DType Number::default_dtype() const {
  if (kind_ != DType::int64 || fits(DType::int64)) return kind_;
  if (fits(DType::uint64)) return DType::uint64;
  throw OverflowError("Python integer ", *this, " does not fit in 64 bits");
}

bool Number::fits(DType dtype) const { return is_in_range(integer_, dtype); }

void Number::store(std::byte* bytes, DType dtype) const {
  with_type(dtype, [&]<class T>(std::type_identity<T>) {
    const T value = convert<T>(*this);
    std::memcpy(bytes, &value, sizeof value);
  });
}

Array Number::to_array(DType dtype) const {
  Array array = Array::allocated({}, dtype);
  store(array.data(), dtype);
  return array;
}

std::string describe(const Number& number) {
  if (number.kind() == DType::boolean) return number.integer() != 0 ? "True" : "False";
  if (number.kind() == DType::complex128) {
    const double imaginary = number.complex().imag();
    return concat("(", number.real(), std::signbit(imaginary) ? "" : "+", imaginary, "j)");
  }
  if (number.kind() == DType::int64) {
    if (number.fits(DType::int64)) return describe(static_cast<int64_t>(number.integer()));
    if (number.fits(DType::uint64)) return describe(static_cast<uint64_t>(number.integer()));
  }
  return describe(number.real());
}

}  // namespace plait
