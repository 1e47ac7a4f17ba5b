/// A device is a processor with its memory and its streams. Each back end derives one from this.
/// Devices last as long as the process. Needs the engine lock.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "device/stream.h"

namespace plait {

class Device {
 public:
  /// In bytes.
  struct Memory {
    int64_t total;
    int64_t used;    ///< By plait's arrays.
    int64_t cached;  ///< Freed, and kept for reuse.
  };

  /// `name` is such as "cpu" or "cuda:0".
  explicit Device(std::string name) : name_(std::move(name)) {}
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  const std::string& name() const { return name_; }
  virtual Memory memory() const = 0;

  /// The device keeps it until its work is done, whoever lets go of it.
  std::shared_ptr<Stream> new_stream();

  /// The stream that this thread has chosen, if that is on this device, or else the default one.
  std::shared_ptr<Stream> current_stream();

  // Over all of its streams.
  int64_t queued() const;
  void synchronize();

 private:
  virtual std::shared_ptr<Stream> make_stream() = 0;
  void close_dropped_streams();

  std::string name_;
  std::shared_ptr<Stream> default_stream_;
  std::vector<std::shared_ptr<Stream>> streams_;
};

/// What one thread has chosen. Null stands for the CPU, and for a device's default stream.
struct Selection {
  Device* device = nullptr;
  std::shared_ptr<Stream> stream;
};

Selection& thread_selection();

}  // namespace plait
