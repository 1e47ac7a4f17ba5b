/// Values on their way from one device to another.
#pragma once

#include <span>

#include "graph/node.h"

namespace plait {

/// The accelerator that any of the values is on, or else null.
inline Device* device_among(std::span<const Value> values) {
  for (const Value& value : values) {
    if (value.node->device() != nullptr) return value.node->device();
  }
  return nullptr;
}

/// Whether it is one element in main memory, which an accelerator's loop takes as an argument.
bool is_host_constant(const Value& value);

/// A pending copy on another device, laid out as `layout`, which is packed.
Value transfer(Value value, Device* device, Layout layout);

/// The value itself if it is on `device`, and otherwise a copy that holds each element only once.
Value transfer(Value value, Device* device);

}  // namespace plait
