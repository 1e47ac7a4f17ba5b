/// A function of a user's library, which checks its arguments against its prototype. Needs the
/// engine lock.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "kernel/library.h"
#include "kernel/signature.h"

namespace plait::kernel {

class NativeFunction {
 public:
  /// Raises ValueError if there is no such function, and TypeError if its types can't be told.
  NativeFunction(std::shared_ptr<Library> library, const std::string& name,
                 const DeclaredTypes& declared);

  const Signature& signature() const { return signature_; }

  /// Raises unless the function can be called here, now, with that many arguments.
  void check_call(size_t argument_count) const;

  /// Runs on this thread, after what is queued on the current stream.
  Outcome run(std::span<const Argument> arguments) const;

  /// Queues the call on the current stream, whose worker calls `notify` after it. If foreign code
  /// can see an argument, or in eager mode, it runs at once instead, and notifies nobody.
  Receipt submit(std::span<const Argument> arguments, std::function<void()> notify) const;

 private:
  Invocation bind(std::span<const Argument> arguments, Accesses& accesses) const;

  std::shared_ptr<Library> library_;
  Finding finding_;
  Signature signature_;
};

}  // namespace plait::kernel
