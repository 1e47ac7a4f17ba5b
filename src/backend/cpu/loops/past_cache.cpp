#include "backend/cpu/loops/past_cache.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

namespace plait::cpu {
namespace {

#if defined(__SSE2__)

constexpr bool can_bypass = true;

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

constexpr bool can_bypass = false;

void copy_past_cache(std::byte* to, const std::byte* from, int64_t bytes) {
  std::memcpy(to, from, bytes);
}

void fence() {}

#endif

}  // namespace

int64_t bypass_threshold() {
  static const int64_t bytes = [] {
    int64_t last_level = 0;
#if defined(_SC_LEVEL3_CACHE_SIZE)
    last_level = sysconf(_SC_LEVEL3_CACHE_SIZE);
#endif
    // A server reports the sum of caches that no one core can use, and other work needs some too.
    return std::clamp(last_level, int64_t{16} << 20, int64_t{32} << 20) * 2 / 3;
  }();
  return can_bypass ? bytes : INT64_MAX;
}

void write_past_cache(const Tile* tiles, int64_t rows, int64_t columns) {
  for (int64_t row = 0; row < rows; ++row) {
    copy_past_cache(tiles[0].data + row * tiles[0].pitch, tiles[1].data + row * tiles[1].pitch,
                    columns * tiles[0].stride);
  }
}

void finish_writes_past_cache() { fence(); }

}  // namespace plait::cpu
