/// Source that has been compiled for a GPU, by way of the disk cache.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backend/gpu/driver.h"
#include "backend/gpu/origin.h"

namespace plait::gpu {

/// Needs the engine lock.
class Program {
 public:
  /// Releases the lock while it works. Raises CompileError.
  Program(Driver& driver, const std::string& source, std::span<const std::string> options);

  /// From what some compiler has made. Raises RuntimeError if the driver won't take it.
  Program(Driver& driver, const std::string& binary);

  std::vector<std::string> kernel_names() const { return module().kernel_names(); }

  /// Null if there is no such entry point. The kernel lasts as long as the program.
  const Kernel* kernel(const std::string& name);

  /// What the compiler printed, even if that was in an earlier process.
  const std::string& log() const { return log_; }

  bool came_from_cache() const { return came_from_cache_; }

 private:
  /// Raises RuntimeError in a forked child.
  const Module& module() const;

  Owned<Module> module_;
  std::map<std::string, Owned<Kernel>> kernels_;
  std::string log_;
  bool came_from_cache_ = false;
};

}  // namespace plait::gpu
