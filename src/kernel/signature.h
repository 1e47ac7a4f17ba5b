/// What a call of a library's function is checked against, on any device. Needs the engine lock.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <variant>

#include "array/evaluation/profile.h"
#include "array/number.h"
#include "device/device.h"
#include "kernel/invocation.h"
#include "kernel/prototype.h"

namespace plait::kernel {

using Argument = std::variant<Number, Array>;
using Accesses = SmallVector<Access, 8>;

/// A call that has been made, and may not have finished.
struct Receipt {
  std::string function;
  std::shared_ptr<const Outcome> outcome;
  SharedEvent end = {};  ///< Null if the call ran at once.

  /// Waits for the call. Raises RuntimeError if it threw, or if a fork left it behind.
  const Outcome& wait() const;
};

/// Raises RuntimeError if the call threw.
void check_outcome(std::string_view function, const Outcome& outcome);

class Signature {
 public:
  Signature(std::string name, Prototype prototype, Device& device)
      : name_(std::move(name)), prototype_(std::move(prototype)), device_(&device) {}

  const std::string& name() const { return name_; }
  const Prototype& prototype() const { return prototype_; }
  Device& device() const { return *device_; }

  /// Such as "axpy: argument 2 (const float* x)", to begin a message with.
  std::string describe_parameter(size_t index) const;

  /// Raises unless the function can be called here, now, with that many arguments.
  void check_call(size_t argument_count) const;

  /// Raises ValueError for an array that is on the device named `place`.
  [[noreturn]] void refuse_device(size_t index, std::string_view place) const;

  Element to_element(size_t index, const Argument& argument) const;
  const Array& checked_array(size_t index, const Argument& argument) const;

  /// Null unless a profile is running. Its shape is that of the largest array.
  std::shared_ptr<KernelRecord> record_for(std::span<const Access> accesses) const;

 private:
  std::string name_;
  Prototype prototype_;
  Device* device_;
};

}  // namespace plait::kernel
