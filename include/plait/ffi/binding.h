/// The two ends of a packed call: C++ arguments become values, and values become the arguments of
/// a C++ callable. Nothing here is for direct use.
#pragma once

#include <plait/ffi/containers.h>

#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace plait::ffi {

/// The one parameter of a callable that takes any number of arguments.
using Arguments = std::span<const AnyView>;

namespace detail {

template <class T>
concept CountedReference = Viewable<T> && Ownable<T>;

/// The arguments of one call. It borrows what it can, and owns the rest.
template <size_t count>
class Pack {
 public:
  Pack() = default;
  Pack(const Pack&) = delete;
  Pack& operator=(const Pack&) = delete;
  ~Pack() {
    for (size_t i = 0; i < count; ++i) {
      if (owned_[i]) Any::adopt(values_[i]);
    }
  }

  template <class T>
  void set(size_t index, T&& argument, const PlaitFunction& callee) {
    using Plain = std::decay_t<T>;
    constexpr bool is_moved = CountedReference<Plain> && std::is_same_v<T, Plain>;
    if constexpr (Viewable<Plain> && !is_moved) {
      values_[index] = Convert<Plain>::view(argument).raw();
    } else {
      values_[index] = Any(std::forward<T>(argument)).detach();
      owned_[index] = true;
      if (callee.signature.flags & PLAIT_TAKES_MOVED) values_[index].flags = PLAIT_MOVED;
    }
  }

  PlaitValue* values() { return values_; }

 private:
  // The extra one is because C++ has no empty arrays.
  PlaitValue values_[count + 1];
  bool owned_[count + 1]{};
};

/// What is made for a parameter: a reference to an object, and for all else a value of its own.
template <class Parameter, class Plain = std::remove_cvref_t<Parameter>>
struct Passing {
  using Type = std::conditional_t<std::is_base_of_v<Object, Plain>, Plain&, Plain>;
};

template <class Parameter>
using Passed = typename Passing<Parameter>::Type;

template <class T>
using Crossing = std::conditional_t<std::is_reference_v<T>, std::remove_reference_t<T>*, T>;

template <class T>
[[gnu::always_inline]] inline T unpack(const PlaitFunction* callee, const PlaitValue* arguments,
                                       int32_t index) {
  const PlaitValue& argument = arguments[index];
  if constexpr (requires { T::is_lent(AnyView(argument)); }) {
    if (T::is_lent(AnyView(argument))) [[likely]] {
      return T(*reinterpret_cast<const PlaitArray*>(argument.as.object));
    }
  }
  std::optional<Crossing<T>> value = Convert<Crossing<T>>::from(AnyView(argument));
  if (!value) [[unlikely]] {
    throw_error(plait_argument_error(callee, index, &argument));
  }
  if constexpr (CountedReference<T>) {
    // The parameter is then the only holder, and can tell that it may change the object.
    if (argument.flags & PLAIT_MOVED)
      Any::adopt(std::exchange(const_cast<PlaitValue&>(argument), {}));
  }
  if constexpr (std::is_reference_v<T>) {
    return **value;
  } else {
    return *std::move(value);
  }
}

/// It writes field by field, since copying whole what was just written in parts stalls a processor.
inline void give(Any value, PlaitValue* result) {
  const PlaitValue owned = value.detach();
  result->kind = owned.kind;
  result->as = owned.as;
}

template <class T>
inline constexpr bool is_optional = false;
template <class T>
inline constexpr bool is_optional<std::optional<T>> = true;

template <class T>
inline constexpr uint64_t parameter_flags = 0;

struct ParameterType {
  std::string name;
  bool is_optional;
  uint64_t flags;
};

/// What `plait_function_new` needs of a callable.
struct Body {
  PlaitCall call;
  void (*finalize)(void* callable);
  bool is_variadic;
  std::vector<ParameterType> parameters;
  std::string result;
};

template <class Callable, class Signature>
struct PLAIT_LOCAL Binding;

template <class Callable, class Result, class... Parameters>
struct PLAIT_LOCAL Binding<Callable, Result(Parameters...)> {
  static constexpr bool is_variadic = std::is_same_v<void(Passed<Parameters>...), void(Arguments)>;

  /// It is a constructor because braces evaluate from left to right, so that the first bad argument
  /// is the one that is reported.
  struct Invoke {
    Invoke(Callable& callable, PlaitValue* result, Passed<Parameters>&&... values) {
      if constexpr (std::is_void_v<Result>) {
        callable(static_cast<Passed<Parameters>&&>(values)...);
      } else if constexpr (std::is_reference_v<Passed<Result>>) {
        give(&callable(static_cast<Passed<Parameters>&&>(values)...), result);
      } else {
        give(callable(static_cast<Passed<Parameters>&&>(values)...), result);
      }
    }
  };

  static PlaitError* call(const PlaitFunction* self, const PlaitValue* arguments, int32_t count,
                          PlaitValue* result) noexcept {
    try {
      Callable& callable = *static_cast<Callable*>(self->context);
      if constexpr (is_variadic) {
        Invoke{callable, result, Arguments(reinterpret_cast<const AnyView*>(arguments), count)};
      } else {
        [&]<int32_t... index>(std::integer_sequence<int32_t, index...>) {
          Invoke{callable, result, unpack<Passed<Parameters>>(self, arguments, index)...};
        }(std::make_integer_sequence<int32_t, sizeof...(Parameters)>());
      }
      return nullptr;
    } catch (...) {
      return current_error(self->signature.file, self->signature.line);
    }
  }

  static Body body() {
    Body body{call,
              [](void* callable) { delete static_cast<Callable*>(callable); },
              is_variadic,
              {},
              "None"};
    if constexpr (!is_variadic) {
      (body.parameters.push_back({Convert<Crossing<Passed<Parameters>>>::name(),
                                  is_optional<Passed<Parameters>>,
                                  parameter_flags<Passed<Parameters>>}),
       ...);
    }
    if constexpr (!std::is_void_v<Result>) body.result = Convert<Crossing<Passed<Result>>>::name();
    return body;
  }
};

/// The `Type` of a function pointer, a method without its object, or a lambda.
template <class T>
struct SignatureOf {};

template <class Result, class... Parameters, bool is_noexcept>
struct SignatureOf<Result (*)(Parameters...) noexcept(is_noexcept)> {
  using Type = Result(Parameters...);
};

template <class Result, class Owner, class... Parameters, bool is_noexcept>
struct SignatureOf<Result (Owner::*)(Parameters...) noexcept(is_noexcept)> {
  using Type = Result(Parameters...);
};

template <class Result, class Owner, class... Parameters, bool is_noexcept>
struct SignatureOf<Result (Owner::*)(Parameters...) const noexcept(is_noexcept)> {
  using Type = Result(Parameters...);
};

template <class T>
  requires requires { &T::operator(); }
struct SignatureOf<T> : SignatureOf<decltype(&T::operator())> {};

}  // namespace detail

/// A function pointer, or an object with one `operator()` that is not a template.
template <class T>
concept Callable = requires { typename detail::SignatureOf<T>::Type; } &&
                   !std::is_member_pointer_v<T> && !std::is_base_of_v<Handle, T>;

}  // namespace plait::ffi
