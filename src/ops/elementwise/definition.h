/// What the definition of an element-wise operation is made of.
///
/// A definition is a struct with an `info` and overloads of `apply`, listed at the foot of its
/// family's header. It accepts a dtype if some overload takes vectors of it or, failing that,
/// single values of it. float16 follows float32. Overloads name their return type, which gives the
/// result's dtype.
///
/// One whose result may be inexact also has `partials`, which takes a `Term` for each input and one
/// for the result. Where complex inputs need other formulas, `complex_partials` gives those.
#pragma once

#include <complex>
#include <concepts>

#include "base/dtype.h"
#include "ops/op.h"
#include "ops/simd/values.h"
#include "ops/term.h"

namespace plait::ops {

using simd::Bits;
using simd::Bools;
using simd::Complex;
using simd::Complexes;
using simd::Element;
using simd::Floats;
using simd::Inexact;
using simd::Integers;
using simd::Numbers;
using simd::Reals;
using simd::TruthOf;
using simd::Values;
using simd::Whole;

template <class T>
concept OneInteger = std::integral<T> && !std::same_as<T, bool>;

template <class T>
concept OneComplex = std::same_as<T, std::complex<typename T::value_type>>;

/// The base of every definition, which may hide these defaults with its own.
template <int input_count>
struct Elementwise {
  static constexpr int arity = input_count;

  /// Signed and unsigned integers give the same bits, so they can share a kernel.
  static constexpr bool signless = false;

  /// Common and cheap enough to deserve unrolled loops, at some cost in build time.
  static constexpr bool hot = false;

  /// Its `partials` are right for complex inputs too.
  static constexpr bool holds_for_complex = true;

  /// A change in an input is conjugated on its way to the result.
  static constexpr bool conjugates = false;
};

template <class... Items>
struct List {};

template <class... Items, class Function>
void for_each(List<Items...> /*list*/, Function function) {
  (function(Items()), ...);
}

/// The C++ type of each dtype, in order.
using Types = List<bool, int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t,
                   Float16, float, double, std::complex<float>, std::complex<double>>;

/// Stands for the result of an `apply` that does not exist.
struct Undefined {};

inline namespace PLAIT_ISA {

template <class T>
struct VectorForm {
  using Type = simd::Lanes<T>;
};

template <>
struct VectorForm<bool> {
  using Type = TruthOf<simd::Lanes<int8_t>>;
};

template <class T>
struct VectorForm<std::complex<T>> {
  using Type = Complex<simd::Lanes<T>>;
};

template <>
struct VectorForm<Float16> {
  using Type = Undefined;
};

/// A register's worth of `T`, as `apply` takes it.
template <class T>
using VectorOf = typename VectorForm<T>::Type;

}  // namespace PLAIT_ISA

/// Only its type is used: what `apply` returns for arguments of type `X`.
template <class Definition, class X>
auto probe(X x) {
  if constexpr (requires { Definition::apply(x); }) {
    return decltype(Definition::apply(x))();
  } else if constexpr (requires { Definition::apply(x, x); }) {
    return decltype(Definition::apply(x, x))();
  } else if constexpr (requires { Definition::apply(x, x, x); }) {
    return decltype(Definition::apply(x, x, x))();
  } else if constexpr (requires { Definition::apply(TruthOf<X>(), x, x); }) {
    return decltype(Definition::apply(TruthOf<X>(), x, x))();
  } else {
    return Undefined();
  }
}

template <class Definition, class X>
using Result = decltype(probe<Definition>(std::declval<X>()));

template <class Definition, class X>
concept Takes = !std::same_as<Result<Definition, X>, Undefined>;

/// The dtype of the values in `X`, which is a vector or a single value.
template <class X>
constexpr DType dtype_in() {
  if constexpr (Bools<X>) {
    return DType::boolean;
  } else if constexpr (Complexes<X>) {
    return dtype_of<std::complex<Element<decltype(X::real)>>>;
  } else if constexpr (Reals<X>) {
    return dtype_of<Element<X>>;
  } else {
    return dtype_of<X>;
  }
}

}  // namespace plait::ops
