/// Runs loop programs tile by tile, on as many threads as the work deserves.
#pragma once

#include <cstddef>
#include <span>

#include "backend/cpu/loops/native.h"
#include "plan/loop.h"

namespace plait::cpu {

/// Roughly what one thread would take, in microseconds.
double estimate_microseconds(const plan::Loop& loop);

/// A loop, ready to run any number of times on any buffers. It borrows the loop.
class Executable {
 public:
  explicit Executable(const plan::Loop& loop) : loop_(loop) {}

  /// Touches nothing that the engine lock guards. It calls `poll_interrupt` as it goes, and its
  /// outputs are unfinished if that throws.
  void run(std::span<std::byte* const> buffers) const;

 private:
  const plan::Loop& loop_;
  double microseconds_ = estimate_microseconds(loop_);
  mutable Tiers tiers_{loop_};
};

}  // namespace plait::cpu
