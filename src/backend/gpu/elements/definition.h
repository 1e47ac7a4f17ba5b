/// The functions of GPU source, each written once for a set of dtypes.
///
/// Their text is C that CUDA and OpenCL share, in which these words follow the dtype:
///
///   T              the type of its values
///   R              that of a complex number's parts, and of any number written with a point
///   U              the unsigned integer as wide as `R`, which has `BITS` bits
///   W              the unsigned integer in which arithmetic wraps: `U`, or 32 bits if that is more
///   Truth          a bool
///   PI, EPSILON    constants of type `R`: see functions.cpp for all of them
///   @name, $name   another of these functions, for `T` and for `R`
///
/// Both languages overload their mathematical functions, so give them arguments of type `R` only.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/dtype.h"

namespace plait::gpu::elements {

using DTypes = uint32_t;

template <class... Members>
constexpr DTypes set_of(Members... dtypes) {
  return ((DTypes{1} << index_of(dtypes)) | ...);
}

inline constexpr DTypes bools = set_of(DType::boolean);
inline constexpr DTypes signed_integers =
    set_of(DType::int8, DType::int16, DType::int32, DType::int64);
inline constexpr DTypes unsigned_integers =
    set_of(DType::uint8, DType::uint16, DType::uint32, DType::uint64);
inline constexpr DTypes integers = signed_integers | unsigned_integers;
inline constexpr DTypes whole = bools | integers;
inline constexpr DTypes floats = set_of(DType::float32, DType::float64);
inline constexpr DTypes reals = whole | floats;
inline constexpr DTypes complexes = set_of(DType::complex64, DType::complex128);
inline constexpr DTypes values = reals | complexes;

/// In none of the sets above: without a definition of its own, float16 rounds float32's result.
inline constexpr DTypes halves = set_of(DType::float16);

// Added to a set, these confine it to one dialect.
inline constexpr DTypes in_cuda = DTypes{1} << dtype_count;
inline constexpr DTypes in_opencl = in_cuda << 1;

/// Of two in one file that fit, the first is used.
struct Definition {
  std::string_view name;
  DTypes dtypes;

  /// An expression, or statements that start on a new line.
  std::string_view body;

  /// As "R(T a, int n)". An operation of the table needs none: its operands are `a`, `b` and `c`.
  std::string_view signature = {};
};

using Definitions = std::span<const Definition>;

Definitions arithmetic_definitions();
Definitions cast_definitions();
Definitions complex_definitions();
Definitions logic_definitions();
Definitions part_definitions();
Definitions real_definitions();

}  // namespace plait::gpu::elements
