#include "backend/cpu/linalg/dense.h"

#include <sys/mman.h>

#include <array>
#include <new>

#include "base/padding.h"
#include "base/thread_pool.h"
#include "device/system_block.h"

namespace plait::cpu::linalg {

void* allocate_scratch(int64_t count, int64_t itemsize) {
  // Faulting in small pages would take a tenth as long as some factorisations.
  constexpr int64_t huge_page = SystemBlock::huge_page;
  if (count > std::numeric_limits<int64_t>::max() / itemsize - huge_page) throw std::bad_alloc();
  const int64_t wanted = std::max<int64_t>(count, 1) * itemsize;
  const bool is_large = wanted >= huge_page;
  const int64_t bytes = is_large ? round_up(wanted, huge_page) : wanted;
  void* const block = is_large ? std::aligned_alloc(huge_page, bytes) : std::malloc(bytes);
  if (block == nullptr) throw std::bad_alloc();
  if (is_large) madvise(block, bytes, MADV_HUGEPAGE);
  return block;
}

void copy_matrix(DType dtype, Tile to, Tile from, int64_t rows, int64_t columns) {
  constexpr int64_t side = 64;  // A square of each matrix fits in L1 or nearly.
  constexpr int64_t elements_per_worker = int64_t{1} << 16;
  const Kernel copy = copy_kernel(dtype);
  const int64_t workers = std::min<int64_t>(rows * columns / elements_per_worker, num_threads());
  parallel_for(divide_up(rows, side), static_cast<int>(workers), [&](int64_t band, int) {
    for (int64_t left = 0; left < columns; left += side) {
      const auto corner = [&](Tile tile) {
        return Tile{tile.data + band * side * tile.pitch + left * tile.stride, tile.stride,
                    tile.pitch};
      };
      copy(std::array{corner(to), corner(from)}.data(), std::min(side, rows - band * side),
           std::min(side, columns - left));
    }
  });
}

}  // namespace plait::cpu::linalg
