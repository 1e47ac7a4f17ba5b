/// Derivatives, `vmap` and `jit`. Arguments and results may be trees of arrays: whatever crosses in
/// a packed call, such as vectors, tuples and maps.
///
/// A callable whose signature is known gives a `TypedFunction`. A plain `Function` gives another.
#pragma once

#include <plait/array/array.h>

#include <tuple>
#include <utility>

namespace plait::inline api {

namespace detail {

/// What arrives when a `T` is sent.
template <class T, class Plain = std::remove_cvref_t<T>>
using Received = std::conditional_t<std::is_base_of_v<Array, Plain>, Array, Plain>;

template <class Signature>
struct Parts;

template <class Returned, class... Parameters>
struct Parts<Returned(Parameters...)> {
  using Result = Received<Returned>;
  using Arguments = std::tuple<Received<Parameters>...>;

  template <class Other>
  using Returning = ffi::TypedFunction<Other(Parameters...)>;
};

template <class F>
concept Typed = requires { typename ffi::detail::SignatureOf<F>::Type; };

template <class F>
using PartsOf = Parts<typename ffi::detail::SignatureOf<F>::Type>;
template <class F>
using ResultOf = typename PartsOf<F>::Result;
template <class F>
using ArgumentsOf = typename PartsOf<F>::Arguments;

/// A function with the parameters of `F`.
template <class F, class Result = ResultOf<F>>
using Like = typename PartsOf<F>::template Returning<Result>;

/// What `grad<positions...>` gives of an `F`, and what it passes as `argnums`.
template <class F, size_t... positions>
struct Gradient {
  using Type = std::tuple<std::tuple_element_t<positions, ArgumentsOf<F>>...>;
  static Axes argnums() { return {positions...}; }
};
template <class F, size_t position>
struct Gradient<F, position> {
  using Type = std::tuple_element_t<position, ArgumentsOf<F>>;
  static Axes argnums() { return position; }
};
template <class F>
struct Gradient<F> : Gradient<F, 0> {};

template <class Result>
struct Aux : std::false_type {
  template <class T>
  using Beside = T;
};
template <class Value, class Extra>
struct Aux<std::pair<Value, Extra>> : std::true_type {
  template <class T>
  using Beside = std::pair<T, Extra>;
};

}  // namespace detail

inline ffi::Function grad(const ffi::Function& f, const Axes& argnums = 0, bool has_aux = false) {
  return detail::call<"transform.grad">(f, argnums, has_aux).as<ffi::Function>();
}

inline ffi::Function value_and_grad(const ffi::Function& f, const Axes& argnums = 0,
                                    bool has_aux = false) {
  return detail::call<"transform.value_and_grad">(f, argnums, has_aux).as<ffi::Function>();
}

/// The gradient of a real scalar with respect to the first argument. `grad<1>` takes the second,
/// and `grad<0, 1>` gives a tuple. If `f` returns a `std::pair` of that scalar and something more,
/// the new function returns a pair of the gradient and that.
template <size_t... argnums, detail::Typed F>
auto grad(F f) {
  using Gradient = detail::Gradient<F, argnums...>;
  using Aux = detail::Aux<detail::ResultOf<F>>;
  return detail::Like<F, typename Aux::template Beside<typename Gradient::Type>>(
      grad(ffi::Function(std::move(f)), Gradient::argnums(), Aux::value));
}

/// As `grad`, but the new function returns a pair of what `f` does and the gradient.
template <size_t... argnums, detail::Typed F>
auto value_and_grad(F f) {
  using Gradient = detail::Gradient<F, argnums...>;
  using Result = detail::ResultOf<F>;
  return detail::Like<F, std::pair<Result, typename Gradient::Type>>(
      value_and_grad(ffi::Function(std::move(f)), Gradient::argnums(), detail::Aux<Result>::value));
}

/// `f(primals...)`, and a function from a cotangent like that to a tuple with one for each primal.
template <class F, class... Primals>
auto vjp(F f, const Primals&... primals) {
  const ffi::Any pair =
      detail::call<"transform.vjp">(ffi::Function(std::move(f)), ffi::List({ffi::Any(primals)...}));
  if constexpr (detail::Typed<F>) {
    using Result = detail::ResultOf<F>;
    return pair.as<std::pair<Result, ffi::TypedFunction<detail::ArgumentsOf<F>(Result)>>>();
  } else {
    return pair.as<std::pair<ffi::Any, ffi::Function>>();
  }
}

/// `f` at `primals`, and its derivative along `tangents`, as in `jvp(f, {x, y}, {dx, dy})`.
template <detail::Typed F>
auto jvp(F f, const detail::ArgumentsOf<F>& primals, const detail::ArgumentsOf<F>& tangents) {
  const ffi::Any pair =
      detail::call<"transform.jvp">(ffi::Function(std::move(f)), primals, tangents);
  return pair.as<std::pair<detail::ResultOf<F>, detail::ResultOf<F>>>();
}

template <std::same_as<ffi::Function> F>
auto jvp(const F& f, const ffi::List& primals, const ffi::List& tangents) {
  const ffi::Any pair = detail::call<"transform.jvp">(f, primals, tangents);
  return pair.as<std::pair<ffi::Any, ffi::Any>>();
}

/// The same values, as constants for every derivative.
template <class Tree>
detail::Received<Tree> stop_gradient(const Tree& tree) {
  return detail::call<"transform.stop_gradient">(tree).template as<detail::Received<Tree>>();
}

/// The axis to map in all arguments, or in braces that of each. `none` passes one whole.
class InAxes {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  InAxes(int64_t axis) : value_(axis) {}
  InAxes(std::initializer_list<MaybeAxis> axes) : value_(std::vector(axes)) {}
  // NOLINTEND(google-explicit-constructor)

  const ffi::Any& value() const { return value_; }

 private:
  ffi::Any value_;
};

namespace detail {

template <class F>
auto typed_as(const ffi::Any& function) {
  if constexpr (Typed<F>) {
    return Like<F>(function.as<ffi::Function>());
  } else {
    return function.as<ffi::Function>();
  }
}

}  // namespace detail

/// Runs `f` on every slice of its arguments at once, and stacks the results along `out_axis`.
template <class F>
auto vmap(F f, const InAxes& in_axes = 0, int64_t out_axis = 0) {
  return detail::typed_as<F>(
      detail::call<"transform.vmap">(ffi::Function(std::move(f)), in_axes.value(), out_axis));
}

/// Traces `f` and replays its loops. It traces again for arrays of a new shape or type, and for a
/// new value of any other argument, so pass a number that varies as an `Array`.
template <class F>
auto jit(F f) {
  return detail::typed_as<F>(detail::call<"transform.jit">(ffi::Function(std::move(f))));
}

}  // namespace plait::inline api
