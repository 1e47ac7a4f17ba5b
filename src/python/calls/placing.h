/// Has a call from Python run on the device of its arrays (see array/placement.h).
#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>

#include "array/placement.h"
#include "python/calls/fallback.h"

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

  /// Moves a new array that was made on the host, from lists or numbers alone, to the device.
  [[gnu::always_inline]] nb::object place(nb::object result) const {
    return scope_ ? move_new_array(std::move(result)) : std::move(result);
  }

 private:
  static nb::object move_new_array(nb::object result);
  void enter(std::string_view name, std::span<PyObject* const> arguments);

  std::optional<OnDevice> scope_;
};

}  // namespace plait::python
