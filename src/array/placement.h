/// Which device an array is on, and how it gets to another. A null `Device*` is the host.
///
/// An operation runs where its operands are, and a new array is made on the thread's default
/// device. Each public function first checks that the user's arrays are all on one device, and
/// makes that the default (`OperandDevices`), so the arrays that it makes for itself are there too.
/// Past that check, the engine moves whatever is left on the host: lists, NumPy's arrays and
/// tables.
#pragma once

#include <atomic>
#include <optional>
#include <string_view>

#include "array/array.h"

namespace plait {

/// False until the process first uses an accelerator. Until then nothing needs placing. The C ABI
/// reads it without the engine lock.
inline std::atomic<bool> accelerators_in_use = false;

std::string_view name_of(const Device* device);

/// Where this thread makes new arrays.
Device* default_device();
void set_default_device(Device* device);

/// Sets the default device for as long as it lives.
class OnDevice {
 public:
  explicit OnDevice(Device* device) : outer_(default_device()) { set_default_device(device); }
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;
  ~OnDevice() { set_default_device(outer_); }

 private:
  Device* outer_;
};

/// Finds the device of a call from its arrays. One with no axes that is on the host is as a number,
/// and goes with any device.
class OperandDevices {
 public:
  explicit OperandDevices(std::string_view call) : call_(call) {}

  /// Raises ValueError, naming both devices, if it is not where the others are.
  void add(const Array& operand);

  /// The default device, if no array has a say.
  Device* common() const { return found_.value_or(default_device()); }

 private:
  std::string_view call_;
  std::optional<Device*> found_;
};

/// A copy on `device`, laid out as `layout`, which is packed. Transforms record it.
Array copy_to(Device* device, const Array& array, Layout layout);

/// The array itself if it is on `device`, and otherwise a copy there with the same order of axes.
Array to_device(const Array& array, Device* device);

/// As `to_device`, but an element that the array repeats is copied only once.
Array broadcast_on(const Array& array, Device* device);

/// For an array that has been filled in on the host.
inline Array to_default_device(Array array) {
  return accelerators_in_use ? to_device(array, default_device()) : std::move(array);
}

/// Raises TypeError unless the device's arrays can have this type.
void check_dtype(Device& device, DType dtype);

/// As `Node::allocated`, on any device.
Ref<Node> allocate_node(int64_t bytes, Device* device);

}  // namespace plait
