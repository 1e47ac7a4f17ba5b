/// The traces that a jitted function keeps.
#pragma once

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "transform/jit.h"

namespace plait {

/// Each trace keeps its buffers and what it captured, so few are kept; but a function that is
/// called in a cycle with more kinds of argument than this is traced every time.
inline constexpr size_t cache_capacity = 64;

/// A `Traced` has a member `compiled`, and whatever else its owner finds it by.
///
/// Comparing keys, tracing and running all let other code at the cache, so a trace is shared with
/// whoever is using it, and no position in the list is trusted across any of them.
template <class Traced>
class TraceCache {
 public:
  using Entry = std::shared_ptr<const Traced>;

  /// Null unless a trace that `has_key` accepts the inputs.
  template <class Predicate>
  Entry find(const Predicate& has_key, const Arrays& inputs) {
    // NOLINTNEXTLINE(modernize-loop-convert): the list may change.
    for (size_t i = 0; i < traces_.size(); ++i) {
      Entry trace = traces_[i];
      if (has_key(*trace) && trace->compiled.accepts(inputs)) {
        const auto place = std::ranges::find(traces_, trace);
        if (place != traces_.end()) std::rotate(traces_.begin(), place, place + 1);
        return trace;
      }
    }
    return nullptr;
  }

  /// Keeps a new trace, if the next call with these inputs could use it.
  void offer(Entry trace, const Arrays& inputs) {
    // A function that makes new state on every call is no better for being traced again.
    if (trace->compiled.leaves_state() && !std::exchange(left_state_, true)) return;
    left_state_ = false;
    if (!trace->compiled.accepts(inputs)) return;
    traces_.insert(traces_.begin(), std::move(trace));
    if (traces_.size() <= cache_capacity) return;
    const Entry evicted = std::move(traces_.back());
    traces_.pop_back();
  }

  void clear() { std::vector<Entry>().swap(traces_); }

  const std::vector<Entry>& entries() const { return traces_; }

 private:
  std::vector<Entry> traces_;  ///< The most recently used comes first.
  bool left_state_ = false;    ///< The last trace did, and so was not kept.
};

}  // namespace plait
