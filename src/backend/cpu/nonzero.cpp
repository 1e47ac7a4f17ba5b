#include "backend/cpu/nonzero.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <type_traits>

#include "backend/cpu/nest.h"
#include "base/thread_pool.h"

namespace plait::cpu {
namespace {

/// A block is one thread's task. Its count fits in 16 bits, of which a vector holds many.
constexpr int64_t block_size = int64_t{1} << 15;

constexpr int word_size = sizeof(uint64_t);

/// This many elements are taken together, with a bit for each.
constexpr int group_size = 64;

template <int64_t count>
constexpr std::integral_constant<int64_t, count> known{};

int64_t count_block(std::span<const std::byte> block) {
  uint16_t count = 0;
  for (const std::byte element : block) count += element != std::byte{0} ? 1 : 0;
  return count;
}

/// A bit for each byte that is not zero.
uint64_t bits_of_word(uint64_t word) {
  static_assert(std::endian::native == std::endian::little);
  constexpr uint64_t low_bits = 0x7f7f'7f7f'7f7f'7f7f;
  constexpr uint64_t moves_to_top_byte = 0x0002'0408'1020'4081;
  const uint64_t high_bits = (((word & low_bits) + low_bits) | word) & ~low_bits;
  return (high_bits * moves_to_top_byte) >> (group_size - word_size);
}

uint64_t bits_of_group(const std::byte* group) {
  uint64_t any = 0;
#pragma GCC unroll 8
  for (int i = 0; i < group_size; i += word_size) any |= load_element<uint64_t>(group + i);
  if (any == 0) return 0;
  uint64_t bits = 0;
#pragma GCC unroll 8
  for (int i = 0; i < group_size; i += word_size) {
    bits |= bits_of_word(load_element<uint64_t>(group + i)) << i;
  }
  return bits;
}

/// By groups, so that a random mask costs one wrong guess of a branch for each, and a dense one
/// goes in runs.
template <class Visit>
void visit_block(std::span<const std::byte> block, int64_t first, int64_t rank, Visit visit) {
  int64_t i = 0;
  for (; i + group_size <= std::ssize(block); i += group_size) {
    uint64_t bits = bits_of_group(block.data() + i);
    if (~bits == 0) {
      visit(first + i, rank, known<group_size>);
      rank += group_size;
      continue;
    }
    for (; bits != 0; bits &= bits - 1) visit(first + i + std::countr_zero(bits), rank++, known<1>);
  }
  for (; i < std::ssize(block); ++i) {
    if (block[i] != std::byte{0}) visit(first + i, rank++, known<1>);
  }
}

/// Calls `function` with the item size as a constant.
void with_itemsize(DType dtype, const auto& function) {
  with_type(dtype, [&]<class T>(std::type_identity<T>) { function(known<sizeof(T)>); });
}

}  // namespace

TrueElements::TrueElements(std::span<const std::byte> mask)
    : mask_(mask), before_(1 + (mask.size() + block_size - 1) / block_size) {
  // A thread counts a block in less time than it takes to wake another.
  constexpr int64_t blocks_per_worker = 8;
  const int64_t blocks = std::ssize(before_) - 1;
  const auto workers = static_cast<int>(std::min<int64_t>(blocks / blocks_per_worker, max_threads));
  parallel_for(blocks, workers, [&](int64_t index, int /*worker*/) {
    before_[index + 1] = count_block(block(index));
  });
  std::partial_sum(before_.begin(), before_.end(), before_.begin());
}

/// Calls `visit(position, rank, length)` for runs of true elements, of which the first has `rank`
/// others before it. The length is a constant.
template <class Visit>
void TrueElements::for_each_run(Visit visit) const {
  const int64_t blocks = std::ssize(before_) - 1;
  const int workers = blocks > 2 ? num_threads() : 1;
  parallel_for(blocks, workers, [&](int64_t index, int /*worker*/) {
    if (before_[index] == before_[index + 1]) return;
    visit_block(block(index), index * block_size, before_[index], visit);
  });
}

void TrueElements::list(int64_t* positions) const {
  for_each_run([=](int64_t position, int64_t rank, auto length) {
    for (int64_t i = 0; i < length; ++i) positions[rank + i] = position + i;
  });
}

void TrueElements::take(DType dtype, std::byte* selected, const std::byte* all) const {
  with_itemsize(dtype, [&](auto size) {
    for_each_run([=](int64_t position, int64_t rank, auto length) {
      std::memcpy(selected + rank * size, all + position * size, length * size);
    });
  });
}

void TrueElements::place(DType dtype, std::byte* all, const std::byte* selected) const {
  with_itemsize(dtype, [&](auto size) {
    for_each_run([=](int64_t position, int64_t rank, auto length) {
      std::memcpy(all + position * size, selected + rank * size, length * size);
    });
  });
}

std::span<const std::byte> TrueElements::block(int64_t index) const {
  const int64_t first = index * block_size;
  return mask_.subspan(first, std::min(block_size, std::ssize(mask_) - first));
}

}  // namespace plait::cpu
