/// Runs one thread's share of a loop: its tiles in turn, and the tree of its reductions.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <span>
#include <vector>

#include "backend/cpu/loops/past_cache.h"
#include "backend/cpu/loops/tile_program.h"
#include "backend/cpu/loops/tiling.h"
#include "base/padding.h"

namespace plait::cpu {

/// Far enough ahead to cover the time that memory takes to answer.
inline constexpr int64_t shortest_fetch_distance = 2048;

struct alignas(cache_line) CacheLine {
  std::array<std::byte, cache_line> bytes;
};

/// This thread's scratch memory, good until the next call.
inline std::byte* scratch_memory(int64_t bytes) {
  thread_local std::vector<CacheLine> lines;
  lines.resize(std::max(lines.size(), bytes / sizeof(CacheLine) + 1));
  return lines.front().bytes.data();
}

/// What every thread that works on a loop shares.
struct Job {
  const plan::Loop& loop;
  std::span<std::byte* const> buffers;
  const Tiling& tiling;
  const TileProgram& program;
};

/// One thread's state while it runs a task.
class Worker {
 public:
  explicit Worker(const Job& job)
      : job_(job),
        program_(job.program),
        cursor_(job.loop, job.tiling),
        scratch_(scratch_memory(program_.scratch_bytes + levels() * program_.bank_bytes)) {
    for (const Location& location : program_.operands) bind(location);
    for (const Streams::Stream& stream : job.tiling.streams.list) plan_fetches(stream);
  }

  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    if (job_.tiling.streams.bypasses_cache) finish_writes_past_cache();
  }

  /// Runs whole blocks.
  void run_blocks(int64_t first, int64_t end) {
    cursor_.seek(first * job_.tiling.tiles_per_block);
    for (int64_t block = first; block < end; ++block, cursor_.advance()) {
      if (program_.reductions.empty()) {
        run_tile();
      } else {
        fold_tiles(job_.tiling.tiles_per_block);
        finish_block();
      }
    }
  }

  /// Runs some of a block's tiles, and leaves their bank in `partial`.
  void run_segment(int64_t first_tile, int64_t count, std::byte* partial) {
    cursor_.seek(first_tile);
    fold_tiles(count);
    std::memcpy(partial, scratch_, program_.bank_bytes);
  }

  /// Completes a block from its segments' banks.
  void join_segments(int64_t block, const std::byte* partials, int64_t count) {
    cursor_.seek(block * job_.tiling.tiles_per_block);
    fold_pairwise(count, [&](int64_t segment) {
      std::memcpy(scratch_, partials + segment * program_.bank_bytes, program_.bank_bytes);
    });
    finish_block();
  }

 private:
  /// An operand in memory, which moves with the tile.
  struct Moving {
    int operand;
    int access;
    std::byte* base;
  };

  /// The part of a stream to fetch before each kernel.
  struct Fetch {
    int access;
    intptr_t base;
    int64_t bytes_per_call;
  };

  void bind(const Location& location) {
    std::byte* data = nullptr;
    if (location.space == Location::Space::scratch) {
      data = scratch_ + location.index;
    } else if (location.space == Location::Space::position) {
      data = reinterpret_cast<std::byte*>(cursor_.offsets() + location.index);
    } else if (location.space == Location::Space::constant) {
      data = std::bit_cast<std::byte*>(static_cast<intptr_t>(location.index));
    } else {
      const plan::Access& access = job_.loop.accesses[location.index];
      std::byte* const base = job_.buffers[access.buffer];
      data = base + access.offset;
      if (std::ranges::any_of(access.strides, [](int64_t stride) { return stride != 0; })) {
        moving_.push_back({tiles_.size(), static_cast<int>(location.index), base});
      }
    }
    tiles_.push_back({data, location.stride, location.pitch});
  }

  /// Fetching ahead needs gaps between kernels, and a tile that is one stretch of memory.
  void plan_fetches(const Streams::Stream& stream) {
    const Tiling& tiling = job_.tiling;
    const plan::Access& access = job_.loop.accesses[stream.access];
    const int64_t row_bytes = tiling.columns * stream.itemsize;
    const int64_t pitch = tiling.rows > 1 ? access.strides[access.strides.size() - 2] : row_bytes;
    const int calls = program_.body.size();
    if (calls < 2 || pitch < row_bytes || pitch > 2 * row_bytes ||
        tiling.streams.is_written_past_cache(stream.access))
      return;
    const int64_t bytes = tiling.rows * pitch;
    const auto base = reinterpret_cast<intptr_t>(job_.buffers[access.buffer]);
    fetches_.push_back({stream.access, base + std::max(bytes, shortest_fetch_distance),
                        divide_up(bytes / cache_line, calls) * cache_line});
  }

  void fetch_ahead(int64_t call) {
    for (const Fetch& fetch : fetches_) {
      const intptr_t first =
          fetch.base + cursor_.offsets()[fetch.access] + call * fetch.bytes_per_call;
      for (int64_t byte = 0; byte < fetch.bytes_per_call; byte += sizeof(CacheLine)) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the end of the array
        __builtin_prefetch(reinterpret_cast<const void*>(first + byte));
      }
    }
  }

  void run_tile() {
    for (const auto& [reducer, offset] : program_.row_reductions) {
      reducer->start(scratch_ + offset, job_.tiling.rows);
    }
    execute(program_.body);
  }

  void execute(std::span<const Instruction> instructions) {
    const int64_t* offsets = cursor_.offsets();
    for (const Moving& moving : moving_) {
      tiles_[moving.operand].data = moving.base + offsets[moving.access];
    }
    const int64_t rows = cursor_.rows();
    const int64_t columns = cursor_.columns();
    const std::array<std::array<int64_t, 2>, 5> by_extent{
        {{1, 1}, {1, columns}, {1, rows}, {rows, columns}, {1, rows * columns}}};
    const bool fetches = !fetches_.empty() && instructions.data() == program_.body.data();
    for (const Instruction& instruction : instructions) {
      if (fetches) fetch_ahead(&instruction - instructions.data());
      const auto [height, width] = by_extent[static_cast<int>(instruction.extent)];
      instruction.kernel(&tiles_[instruction.first_operand], height, width);
    }
  }

  /// Folds `count` tiles into the bank, leaving the cursor on the last.
  void fold_tiles(int64_t count) {
    const int64_t run = job_.tiling.tiles_per_run;
    fold_pairwise(count <= run ? 1 : divide_up(count, run), [&](int64_t index) {
      for (const auto& [reducer, offset] : program_.reductions) {
        reducer->start(scratch_ + offset, program_.accumulators_each);
      }
      for (int64_t tile = index * run; tile < std::min(count, (index + 1) * run); ++tile) {
        if (tile > 0) cursor_.advance();
        run_tile();
      }
    });
  }

  /// Adds up the `count` banks that `fill` makes, as a binary counter carries: level `i` holds the
  /// sum of 2^i of them. So aligned segments of 2^k can be summed apart, with the same result.
  void fold_pairwise(int64_t count, auto fill) {
    for (int64_t index = 0; index < count; ++index) {
      fill(index);
      const bool is_last = index == count - 1;
      int level = 0;
      for (int64_t bits = index; is_last ? bits != 0 : (bits & 1) != 0; bits >>= 1, ++level) {
        if ((bits & 1) != 0) merge_bank(level_bank(level));
      }
      if (!is_last) std::memcpy(level_bank(level), scratch_, program_.bank_bytes);
    }
  }

  int levels() const {
    return static_cast<int>(std::bit_width(static_cast<uint64_t>(job_.tiling.tiles_per_block)));
  }

  std::byte* level_bank(int level) const {
    return scratch_ + program_.scratch_bytes + level * program_.bank_bytes;
  }

  void merge_bank(const std::byte* other) {
    for (const auto& [reducer, offset] : program_.reductions) {
      reducer->merge(scratch_ + offset, other + offset, program_.accumulators_each);
    }
  }

  void finish_block() {
    if (program_.epilogue.empty()) return;
    // Each row of a tile has its own accumulator, even when rows are reduced too.
    const int last = job_.loop.shape.size() - 1;
    if (has_axis(job_.loop.reduced, last) && has_axis(job_.loop.reduced, last - 1)) {
      for (const auto& [reducer, offset] : program_.reductions) {
        std::byte* const first = scratch_ + offset;
        for (int64_t left = job_.tiling.rows; left > 1; left -= left / 2) {
          reducer->merge(first, first + (left - left / 2) * reducer->accumulator_size, left / 2);
        }
      }
    }
    execute(program_.epilogue);
  }

  const Job& job_;
  const TileProgram& program_;
  TileCursor cursor_;
  std::byte* scratch_;
  SmallVector<Tile, 96> tiles_;
  SmallVector<Moving, 32> moving_;
  SmallVector<Fetch, 8> fetches_;
};

}  // namespace plait::cpu
