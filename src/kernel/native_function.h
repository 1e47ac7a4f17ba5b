/// A function of a user's library, which checks its arguments against its prototype. Needs the
/// engine lock.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <variant>

#include "array/number.h"
#include "kernel/invocation.h"
#include "kernel/library.h"

namespace plait::kernel {

using Argument = std::variant<Number, Array>;

/// A call that has been made, and may not have finished.
struct Receipt {
  std::string function;
  std::shared_ptr<const Outcome> outcome;
  SharedEvent end = {};  ///< Null if the call ran at once.

  /// Waits for the call. Raises RuntimeError if it threw, or if a fork left it behind.
  const Outcome& wait() const;
};

class NativeFunction {
 public:
  /// Raises ValueError if there is no such function, and TypeError if its types can't be told.
  NativeFunction(std::shared_ptr<Library> library, std::string name, const DeclaredTypes& declared);

  const std::string& name() const { return name_; }
  const Prototype& prototype() const { return prototype_; }
  Device& device() const { return library_->device(); }

  /// Such as "axpy: argument 2 (const float* x)", to begin a message with.
  std::string describe_parameter(size_t index) const;

  /// Raises unless the function can be called here, now, with that many arguments.
  void check_call(size_t argument_count) const;

  /// Runs on this thread, after what is queued on the current stream.
  Outcome run(std::span<const Argument> arguments) const;

  /// Queues the call on the current stream, whose worker calls `notify` after it. If foreign code
  /// can see an argument, or in eager mode, it runs at once instead, and notifies nobody.
  Receipt submit(std::span<const Argument> arguments, std::function<void()> notify) const;

 private:
  using Accesses = SmallVector<Access, 8>;

  Invocation bind(std::span<const Argument> arguments, Accesses& accesses) const;
  Element to_element(size_t index, const Argument& argument) const;
  const Array& checked_array(size_t index, const Argument& argument) const;

  std::shared_ptr<Library> library_;
  std::string name_;
  void* address_;
  Prototype prototype_;
};

}  // namespace plait::kernel
