/// Has a call from Python run on the device of its arrays (see array/placement.h).
#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>

#include "array/placement.h"
#include "python/fallback.h"

namespace plait::python {

/// Makes that device the default for as long as it lives. Arrays in lists and tuples count too.
class CallDevice {
 public:
  [[gnu::always_inline]] CallDevice(std::string_view name, std::span<PyObject* const> arguments) {
    if (accelerators_in_use) [[unlikely]] {
      enter(name, arguments);
    }
  }

  [[gnu::always_inline]] CallDevice(std::string_view name,
                                    std::initializer_list<PyObject*> arguments)
      : CallDevice(name, std::span(arguments.begin(), arguments.size())) {}

  /// For a call that may have an argument `device=`, which decides unless it is None.
  CallDevice(std::string_view name, std::span<PyObject* const> arguments, nb::handle device);

 private:
  void enter(std::string_view name, std::span<PyObject* const> arguments);

  std::optional<OnDevice> scope_;
};

}  // namespace plait::python
