/// Whether a GPU can still be used. It is thread-safe.
#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <utility>

#include "backend/gpu/origin.h"
#include "base/error.h"

namespace plait::gpu {

class Health {
 public:
  explicit Health(std::string device) : device_(std::move(device)) {}

  bool is_inherited() const { return !origin_.is_this_process(); }
  bool is_good() const { return !is_inherited() && !has_fault_; }

  /// Queued work has failed. Nothing tells which arrays it has spoiled, so this is for good.
  void note_fault(const Error& error) {
    std::call_once(noting_, [&] {
      fault_ = error.what();
      has_fault_ = true;
    });
  }

  void check_process() const {
    if (!is_inherited()) return;
    throw RuntimeError(device_,
                       " can't be used in a forked process, since its parent has opened the "
                       "driver; start processes with the 'spawn' method");
  }

  void check_fault() const {
    if (has_fault_) throw RuntimeError("work on ", device_, " has failed: ", fault_);
  }

  void check() const {
    check_process();
    check_fault();
  }

 private:
  std::string device_;
  Origin origin_;
  std::once_flag noting_;
  std::string fault_;
  std::atomic<bool> has_fault_ = false;
};

}  // namespace plait::gpu
