/// Functions with one signature, `Any(span<const Any>)`, made from callables of any signature.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#include "ffi/any.h"

namespace plait {

class FunctionObject : public Object {
 public:
  static const ObjectType type;

  const std::string& name() const { return name_; }
  virtual Any call(std::span<const Any> arguments) const = 0;

 protected:
  explicit FunctionObject(std::string name) : Object(type), name_(std::move(name)) {}

  /// Converts an argument, or raises TypeError. One that was left out reads as none.
  template <class T>
  T argument(std::span<const Any> arguments, size_t index) const {
    std::optional<T> value =
        index < arguments.size() ? arguments[index].try_as<T>() : Any().try_as<T>();
    if (!value) refuse_argument(arguments, index, Convert<T>::name());
    return *std::move(value);
  }

  [[noreturn]] void refuse_count(size_t given, size_t most) const;

 private:
  [[noreturn]] void refuse_argument(std::span<const Any> arguments, size_t index,
                                    const std::string& expected) const;

  std::string name_;
};

namespace detail {

/// `Signature` is the `std::function` that `Callable` would make, which names its parameters.
template <class Callable, class Signature>
class CallableObject;

template <class Callable, class Result, class... Parameters>
class CallableObject<Callable, std::function<Result(Parameters...)>> final : public FunctionObject {
 public:
  CallableObject(std::string name, Callable callable)
      : FunctionObject(std::move(name)), callable_(std::move(callable)) {}

  Any call(std::span<const Any> arguments) const override {
    if constexpr (std::is_void_v<Result>) {
      invoke(arguments, std::index_sequence_for<Parameters...>());
      return {};
    } else {
      return invoke(arguments, std::index_sequence_for<Parameters...>());
    }
  }

 private:
  template <size_t... indices>
  Result invoke(std::span<const Any> arguments, std::index_sequence<indices...> /*all*/) const {
    if constexpr (std::is_same_v<void(Parameters...), void(std::span<const Any>)>) {
      return callable_(arguments);
    } else {
      if (arguments.size() > sizeof...(indices)) refuse_count(arguments.size(), sizeof...(indices));
      // Braces convert from left to right, so the first bad argument is the one reported.
      return std::apply(callable_, std::tuple<std::decay_t<Parameters>...>{
                                       argument<std::decay_t<Parameters>>(arguments, indices)...});
    }
  }

  Callable callable_;
};

}  // namespace detail

class Function {
 public:
  /// `callable` takes either a `std::span<const Any>`, or parameters that `Convert` knows. Callers
  /// may leave out last arguments that can be none. `name` is for error messages.
  template <class Callable>
  Function(std::string name, Callable callable)
      : object_(new detail::CallableObject<Callable, decltype(std::function(callable))>(
            std::move(name), std::move(callable))) {}

  explicit Function(Ref<FunctionObject> object) : object_(std::move(object)) {}

  const std::string& name() const { return object_->name(); }
  const Ref<FunctionObject>& object() const { return object_; }

  Any call(std::span<const Any> arguments) const { return object_->call(arguments); }

  template <class... Arguments>
  Any operator()(Arguments&&... arguments) const {
    return call(std::array<Any, sizeof...(Arguments)>{Any(std::forward<Arguments>(arguments))...});
  }

 private:
  Ref<FunctionObject> object_;
};

template <>
struct Convert<Function> {
  static std::string name() { return "function"; }
  static Any to_any(const Function& function) { return function.object(); }
  static std::optional<Function> from_any(const Any& value) {
    auto* object = value.object<FunctionObject>();
    return object != nullptr ? std::optional(Function(Ref(object))) : std::nullopt;
  }
};

}  // namespace plait
