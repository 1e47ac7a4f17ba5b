#include "backend/cpu/streams.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

namespace plait::cpu {
namespace {

using plan::Step;

/// Anything smaller is likely to be in this core's cache already.
constexpr int64_t smallest_stream = int64_t{1} << 20;

/// Bypassing the cache pays only for whole lines, so it needs this many bytes in one stretch.
constexpr int64_t shortest_bypassing_run = 16384;

/// The smallest store that can bypass the cache.
constexpr int64_t bypassing_word = 4;

#if defined(__SSE2__)

int64_t bypass_threshold() {
  static const int64_t bytes = [] {
    int64_t last_level = 0;
#if defined(_SC_LEVEL3_CACHE_SIZE)
    last_level = sysconf(_SC_LEVEL3_CACHE_SIZE);
#endif
    // A server reports the sum of caches that no one core can use, and other work needs some too.
    return std::clamp(last_level, int64_t{16} << 20, int64_t{32} << 20) * 2 / 3;
  }();
  return bytes;
}

/// For the ends of a stretch. An ordinary store would fetch the line that is being bypassed.
void copy_words_past_cache(std::byte* to, const std::byte* from, int64_t bytes) {
  int64_t at = 0;
  for (int word = 0; at + bypassing_word <= bytes; at += bypassing_word) {
    std::memcpy(&word, from + at, sizeof word);
    _mm_stream_si32(reinterpret_cast<int*>(to + at), word);
  }
  if (at < bytes) std::memcpy(to + at, from + at, bytes - at);
}

void copy_past_cache(std::byte* to, const std::byte* from, int64_t bytes) {
  constexpr int64_t width = sizeof(__m128i);
  int64_t at = std::min(bytes, -reinterpret_cast<intptr_t>(to) & (width - 1));
  if (at > 0) copy_words_past_cache(to, from, at);
  for (; at + width <= bytes; at += width) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + at),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + at)));
  }
  if (at < bytes) copy_words_past_cache(to + at, from + at, bytes - at);
}

void fence() { _mm_sfence(); }

#else

int64_t bypass_threshold() { return INT64_MAX; }
void copy_past_cache(std::byte* to, const std::byte* from, int64_t bytes) {
  std::memcpy(to, from, bytes);
}
void fence() {}

#endif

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

void write_past_cache(const Tile* tiles, int64_t rows, int64_t columns) {
  for (int64_t row = 0; row < rows; ++row) {
    copy_past_cache(tiles[0].data + row * tiles[0].pitch, tiles[1].data + row * tiles[1].pitch,
                    columns * tiles[0].stride);
  }
}

void finish_writes_past_cache() { fence(); }

}  // namespace plait::cpu
