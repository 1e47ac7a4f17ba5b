/// The native tier: loops that prove hot get their segments compiled, in the background.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "backend/cpu/loops/segments.h"
#include "base/function_ref.h"
#include "compile/compiler.h"

namespace plait::cpu {

/// As `PLAIT_NATIVE` says: "0" never compiles, "1" compiles hot loops in the background, and "sync"
/// compiles each loop before it runs. Raises ValueError for anything else.
std::string_view native_mode();
void set_native_mode(std::string_view mode);

/// For compiling code that must agree with the prebuilt kernels, bit for bit.
std::vector<std::string> kernel_flags(compile::Language language);

/// One loop's tiled and compiled forms, and the choice between them. Threads may share it.
class Tiers {
 public:
  explicit Tiers(const plan::Loop& loop);

  /// Calls `work` with the better form. The run's estimated `microseconds` count towards compiling.
  void run(double microseconds, FunctionRef<void(const TiledLoop&)> work);

  struct Kernels;

 private:
  const TiledLoop& choose(double microseconds);
  void examine();

  const plan::Loop& loop_;
  TiledLoop tiled_;
  std::atomic<int64_t> nanoseconds_ = 0;  // Spent before the loop was worth examining.

  std::once_flag examined_;
  std::unique_ptr<TiledLoop> native_;  // It makes fewer calls, and so has tiles of its own.
  Segments segments_;
  std::atomic<Kernels*> kernels_ = nullptr;
  std::once_flag linked_;
};

}  // namespace plait::cpu
