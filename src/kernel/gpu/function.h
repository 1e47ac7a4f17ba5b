/// A kernel of a user's library for a GPU, which checks its arguments against its prototype. Needs
/// the engine lock.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "kernel/gpu/library.h"
#include "kernel/signature.h"

namespace plait::kernel {

/// The threads that a user asks for. Axes that are left out have one.
struct Launch {
  Dims grid;   ///< In blocks.
  Dims block;  ///< In threads.
  int64_t shared_bytes = 0;
};

class GpuFunction {
 public:
  /// Raises ValueError if there is no such kernel, and TypeError if its types can't be told.
  GpuFunction(std::shared_ptr<GpuLibrary> library, const std::string& name,
              const DeclaredTypes& declared);

  const Signature& signature() const { return signature_; }

  /// Raises unless the kernel can be called here, now, with that many arguments.
  void check_call(size_t argument_count) const;

  /// Queues the kernel on the current stream, which calls `notify` after it. Without `notify`, or
  /// if foreign code can see an argument, or in eager mode, it waits instead, and notifies nobody.
  Receipt submit(std::span<const Argument> arguments, const Launch& launch,
                 std::function<void()> notify) const;

 private:
  gpu::Grid checked_grid(const Launch& launch) const;
  gpu::Arguments bind(std::span<const Element> values, std::span<const Address> addresses,
                      int64_t shared_bytes) const;

  std::shared_ptr<GpuLibrary> library_;
  GpuFinding finding_;
  gpu::Kernel::Limits limits_;
  Signature signature_;
};

}  // namespace plait::kernel
