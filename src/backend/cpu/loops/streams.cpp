#include "backend/cpu/loops/streams.h"

#include <algorithm>

#include "backend/cpu/loops/past_cache.h"

namespace plait::cpu {
namespace {

using plan::Step;

/// Anything smaller is likely to be in this core's cache already.
constexpr int64_t smallest_stream = int64_t{1} << 20;

/// Bypassing the cache pays only for whole lines, so it needs this many bytes in one stretch.
constexpr int64_t shortest_bypassing_run = 16384;

}  // namespace

Streams::Streams(const plan::Loop& loop) {
  if (element_count(loop.shape) < smallest_stream / max_itemsize) return;
  int64_t total = 0;
  for (const Step& step : loop.steps) {
    const bool is_store = step.kind == Step::Kind::store;
    if (!is_store && step.kind != Step::Kind::load) continue;
    const plan::Access& access = loop.accesses[step.access];
    const int64_t bytes = distinct_size(loop.layout_of(step)) * itemsize(step.dtype);
    if (access.strides.back() != itemsize(step.dtype) || bytes < smallest_stream) continue;
    auto* const known = std::ranges::find_if(list, [&](const Stream& other) {
      return loop.accesses[other.access].buffer == access.buffer;
    });
    if (known == list.end()) {
      list.push_back({step.access, itemsize(step.dtype), is_store});
      total += bytes;
    } else if (access.offset > loop.accesses[known->access].offset) {
      known->access = step.access;
    }
  }
  const auto has_long_runs = [&](const Stream& stream) {
    const plan::Access& access = loop.accesses[stream.access];
    const int64_t pitch = access.strides[access.strides.size() - 2];
    const int64_t row = loop.shape.back() * stream.itemsize;
    const bool is_in_words = (access.offset | pitch) % bypassing_word == 0;
    return !stream.is_store || (is_in_words && (pitch == row || row >= shortest_bypassing_run));
  };
  bypasses_cache = total > bypass_threshold() && !loop.overwrites_input &&
                   std::ranges::all_of(list, has_long_runs);
}

bool Streams::is_written_past_cache(int access) const {
  return bypasses_cache && std::ranges::any_of(list, [&](const Stream& stream) {
           return stream.is_store && stream.access == access;
         });
}

}  // namespace plait::cpu
