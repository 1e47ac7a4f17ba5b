/// A library of a user's own functions, compiled from source or prebuilt. Needs the engine lock.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "device/device.h"
#include "kernel/source.h"

namespace plait::kernel {

class Library {
 public:
  Library(Device& device, compile::Recipe recipe);
  Library(Device& device, const std::string& path);

  Device& device() const { return device_; }

  /// The compiler's name and what it printed. It is empty if no compiler ran.
  const std::string& log() const { return log_; }

  /// Raises ValueError if there is no such function.
  Finding find(const std::string& name) const;

  /// The code stays in memory while a copy of this lives. Raises RuntimeError, naming `function`,
  /// once the library is unloaded.
  std::shared_ptr<const SharedLibrary> code_for(std::string_view function) const;

  void note_call(const Stream& stream, SharedEvent end) { calls_.add(stream, std::move(end)); }

  /// Refuses further calls, and waits for those that are queued.
  void unload();

 private:
  void adopt(SharedLibrary code);

  Device& device_;
  std::optional<Source> source_;
  std::shared_ptr<const SharedLibrary> code_;
  std::string log_;
  LastEvents calls_;
};

}  // namespace plait::kernel
