/// Code that has been loaded onto a card, and its kernels.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backend/cuda/api.h"
#include "backend/gpu/driver.h"

namespace plait::cuda {

/// Its context must be current.
class Kernel final : public gpu::Kernel {
 public:
  Kernel(Card card, FunctionHandle function);

  Limits limits() const override { return limits_; }

  /// Raises ValueError for arguments that the kernel can't take.
  void launch(StreamHandle stream, const gpu::Grid& grid, const gpu::Arguments& arguments) const;

 private:
  void check(const gpu::Arguments& arguments) const;

  FunctionHandle function_;
  Limits limits_;
  std::optional<std::vector<size_t>> parameter_sizes_;  ///< If the driver can tell.

  /// A kernel has to ask for more than 48 KiB.
  mutable std::atomic<int64_t> granted_shared_bytes_;
};

class Module final : public gpu::Module {
 public:
  /// `code` is a cubin, a fat binary or PTX.
  Module(Card card, ContextHandle context, const std::string& code);
  ~Module() override;

  std::unique_ptr<gpu::Kernel> kernel(const std::string& name) const override;
  std::vector<std::string> kernel_names() const override;

 private:
  Card card_;
  ContextHandle context_;
  ModuleHandle handle_ = nullptr;
  std::string code_;  ///< Kept only if the driver can't list its kernels.
};

}  // namespace plait::cuda
