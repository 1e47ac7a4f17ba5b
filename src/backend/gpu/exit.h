/// A driver may compile or run on other threads, which crash if `exit` destroys its statics under
/// them. So `exit` first gives them some time to finish.
#pragma once

#include <functional>

namespace plait::gpu {

/// While one lives, `exit` waits until its test is true. It is thread-safe.
class HoldsUpExit {
 public:
  explicit HoldsUpExit(std::function<bool()> is_idle = [] { return false; });
  HoldsUpExit(const HoldsUpExit&) = delete;
  HoldsUpExit& operator=(const HoldsUpExit&) = delete;
  ~HoldsUpExit();

 private:
  std::function<bool()> is_idle_;
};

}  // namespace plait::gpu
