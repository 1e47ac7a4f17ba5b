/// A library of a user's own kernels for a GPU. Needs the engine lock.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernel/gpu/parameter_types.h"

namespace plait::kernel {

class GpuLibrary {
 public:
  /// From source in the GPU's own language. Raises CompileError.
  GpuLibrary(gpu::Gpu& gpu, std::string_view code, std::vector<std::string> options);

  /// From PTX, a cubin, or another binary that the driver takes.
  GpuLibrary(gpu::Gpu& gpu, const std::string& binary);

  gpu::Gpu& gpu() const { return gpu_; }

  /// The compiler's options and what it printed. It is empty if no compiler ran.
  const std::string& log() const { return log_; }

  /// The kernel lasts as long as the program.
  GpuFinding find(const std::string& name) const;

  /// Raises RuntimeError, naming `function`, once the library is unloaded.
  std::shared_ptr<gpu::Program> program_for(std::string_view function) const;

  void note_call(const Stream& stream, SharedEvent end) { calls_.add(stream, std::move(end)); }

  /// Refuses further calls, and waits for those that are queued.
  void unload();

 private:
  gpu::Gpu& gpu_;
  std::optional<GpuSource> source_;
  std::shared_ptr<gpu::Program> program_;
  std::string log_;
  LastEvents calls_;
};

}  // namespace plait::kernel
