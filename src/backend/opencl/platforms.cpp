#include "backend/opencl/platforms.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <string>

#include "backend/opencl/api.h"
#include "base/error.h"

namespace plait::opencl {
namespace {

/// As it starts, a platform with LLVM inside takes over most signals. Its handlers swallow SIGUSR1,
/// and act on signals that the program ignores. Only SIGFPE is left to it: that is how PoCL lets a
/// kernel divide by zero.
class KeepSignalHandlers {
 public:
  KeepSignalHandlers() {
    for (int signal = 1; signal < NSIG; ++signal) sigaction(signal, nullptr, &saved_[signal]);
  }

  KeepSignalHandlers(const KeepSignalHandlers&) = delete;
  KeepSignalHandlers& operator=(const KeepSignalHandlers&) = delete;

  ~KeepSignalHandlers() {
    for (int signal = 1; signal < NSIG; ++signal) {
      struct sigaction now{};
      if (signal == SIGFPE || sigaction(signal, nullptr, &now) != 0) continue;
      if (now.sa_handler != saved_[signal].sa_handler) sigaction(signal, &saved_[signal], nullptr);
    }
  }

 private:
  std::array<struct sigaction, NSIG> saved_{};
};

/// Calls a function that lists things, first for their number. `none` is its status for no things.
template <class T, class Function, class... Arguments>
std::vector<T> list(const Function& function, cl::Status none, Arguments... arguments) {
  cl::Count count = 0;
  const cl::Status status = function.unchecked(arguments..., 0, nullptr, &count);
  if (status == none) return {};
  check(status, function.name);
  std::vector<T> items(count);
  if (count > 0) function(arguments..., count, items.data(), nullptr);
  return items;
}

bool is_usable(cl::Device device) {
  const auto has = [&](cl::Name name) { return ask_device<cl::Bool>(device, name) != 0; };
  const std::string version = ask_text(api().device_info, device, cl::device_version);
  return has(cl::device_available) && has(cl::device_compiler_available) &&
         has(cl::device_endian_little) && !version.starts_with("OpenCL 1.0") &&
         !version.starts_with("OpenCL 1.1");
}

bool is_gpu(const FoundDevice& found) {
  return (ask_device<cl::Flags>(found.device, cl::device_type) & cl::device_type_gpu) != 0;
}

}  // namespace

std::vector<FoundDevice> find_devices() {
  const KeepSignalHandlers handlers;
  const auto platforms = list<cl::Platform>(api().get_platforms, cl::platform_not_found_khr);
  std::string reason = platforms.empty() ? "found no driver" : "found no device with OpenCL 1.2";
  std::vector<FoundDevice> found;
  for (const cl::Platform platform : platforms) {
    try {
      for (const cl::Device device : list<cl::Device>(api().get_devices, cl::device_not_found,
                                                      platform, cl::device_type_all)) {
        if (is_usable(device)) found.push_back({platform, device});
      }
    } catch (const Error& error) {
      reason += concat("; ", error.what());  // One broken driver mustn't hide the others.
    }
  }
  if (found.empty()) throw RuntimeError(api().library.name(), " ", reason);
  std::stable_partition(found.begin(), found.end(), is_gpu);
  return found;
}

}  // namespace plait::opencl
