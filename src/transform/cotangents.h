/// Adds up the cotangents of a backward pass. Each trace's is an image of its whole storage, into
/// which every view that was read adds its share: that is the derivative of all views at once.
#pragma once

#include <optional>
#include <unordered_map>

#include "array/tracing/trace.h"

namespace plait {

class Cotangents {
 public:
  /// Adds the cotangent of an edge, as `input_cotangent` gives it.
  void add(const Edge& edge, const Array& share);

  /// Adds an image of all of a trace's storage, which the caller gives up.
  void add_storage(const Trace& trace, const Array& image);

  /// Removes a trace's total, seen as the step laid out its result. It may be written to.
  std::optional<Array> take(const Trace& trace);

 private:
  /// `share` has the type and shape of `layout`, whose elements are all different.
  void add_at(const Trace& trace, Layout layout, Array share);

  std::unordered_map<const Trace*, Array> images_;
};

}  // namespace plait
