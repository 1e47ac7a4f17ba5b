/// The native tier: loops that prove hot get their segments compiled, in the background.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string_view>

#include "backend/cpu/segments.h"

namespace plait::cpu {

/// As `PLAIT_NATIVE` says: "0" never compiles, "1" compiles hot loops in the background, and "sync"
/// compiles each loop before it runs. Raises ValueError for anything else.
std::string_view native_mode();
void set_native_mode(std::string_view mode);

/// Chooses between one loop's tile program and its compiled form. Threads may share it.
class NativeTier {
 public:
  NativeTier(const plan::Loop& loop, const TileProgram& program) : loop_(loop), program_(program) {}

  /// The program for a run that will take about `microseconds`, which count towards compiling it.
  const TileProgram& choose(double microseconds);

  struct Kernels;

 private:
  const plan::Loop& loop_;
  const TileProgram& program_;
  std::atomic<int64_t> nanoseconds_ = 0;  // Spent before the loop was worth examining.

  std::once_flag examined_;
  Segments segments_;
  Kernels* kernels_ = nullptr;

  std::once_flag linked_;
  std::unique_ptr<TileProgram> native_;
};

}  // namespace plait::cpu
