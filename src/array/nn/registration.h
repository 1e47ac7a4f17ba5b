/// What layers need in order to be operations in the registry.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "array/abi/registration.h"
#include "array/nn/nn.h"

namespace plait {

template <>
struct ffi::Convert<nn::Real> {
  static std::string name() { return "float"; }
  static std::optional<nn::Real> from(AnyView value) {
    std::optional<OwnedOperand> operand = value.try_as<OwnedOperand>();
    return operand ? std::optional<nn::Real>(std::move(operand->value)) : std::nullopt;
  }
};

template <>
struct ffi::Convert<nn::Padding> {
  static std::string name() { return Convert<Dims>::name() + " | str"; }
  static std::optional<nn::Padding> from(AnyView value) {
    if (std::optional<std::string> name = value.try_as<std::string>()) return *std::move(name);
    return value.try_as<Dims>();
  }
};

namespace nn {

/// Registers "op.<name>". Saved graphs hold the names of operations and of their parameters, and
/// rely on the defaults, so none of those may ever change.
template <class Callable>
void register_layer(std::string_view name, std::vector<ffi::Parameter> parameters,
                    Callable callable) {
  register_placed(ffi::Function(concat("op.", name), std::move(callable),
                                {.parameters = std::move(parameters), .lock = ffi::Lock::held},
                                {}));
}

}  // namespace nn
}  // namespace plait
