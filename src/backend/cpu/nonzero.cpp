#include "backend/cpu/nonzero.h"

#include <algorithm>
#include <numeric>

#include "backend/cpu/nest.h"
#include "base/thread_pool.h"

namespace plait::cpu {
namespace {

/// A block is one thread's task. Its count fits in 16 bits, of which a vector holds many.
constexpr int64_t block_size = int64_t{1} << 15;

int64_t count_block(std::span<const std::byte> block) {
  uint16_t count = 0;
  for (const std::byte element : block) count += element != std::byte{0} ? 1 : 0;
  return count;
}

/// Each position is written, and kept only if its element is true, so no branch has to guess that.
void list_block(const std::byte* block, int64_t first, int64_t* next, const int64_t* end) {
  constexpr int64_t word = sizeof(uint64_t);
  int64_t i = 0;
  const auto visit = [&](int64_t element) {
    *next = first + element;
    next += block[element] != std::byte{0} ? 1 : 0;
  };
  for (; end - next >= word; i += word) {
    if (load_element<uint64_t>(block + i) == 0) continue;
    for (int64_t j = 0; j < word; ++j) visit(i + j);
  }
  for (; next < end; ++i) visit(i);
}

}  // namespace

TrueElements::TrueElements(std::span<const std::byte> mask)
    : mask_(mask), before_(1 + (mask.size() + block_size - 1) / block_size) {
  parallel_for(std::ssize(before_) - 1, num_threads(), [&](int64_t index, int /*worker*/) {
    before_[index + 1] = count_block(block(index));
  });
  std::partial_sum(before_.begin(), before_.end(), before_.begin());
}

void TrueElements::list(int64_t* positions) const {
  parallel_for(std::ssize(before_) - 1, num_threads(), [&](int64_t index, int /*worker*/) {
    list_block(block(index).data(), index * block_size, positions + before_[index],
               positions + before_[index + 1]);
  });
}

std::span<const std::byte> TrueElements::block(int64_t index) const {
  const int64_t first = index * block_size;
  return mask_.subspan(first, std::min(block_size, std::ssize(mask_) - first));
}

}  // namespace plait::cpu
