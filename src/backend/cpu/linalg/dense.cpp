#include "backend/cpu/linalg/dense.h"

#include <sys/mman.h>

#include <new>

#include "device/system_block.h"

namespace plait::cpu::linalg {

void* allocate_scratch(int64_t count, int64_t itemsize) {
  // Faulting in small pages would take a tenth as long as some factorisations.
  constexpr int64_t huge_page = SystemBlock::huge_page;
  if (count > std::numeric_limits<int64_t>::max() / itemsize - huge_page) throw std::bad_alloc();
  const int64_t wanted = std::max<int64_t>(count, 1) * itemsize;
  const bool is_large = wanted >= huge_page;
  const int64_t bytes = is_large ? (wanted + huge_page - 1) / huge_page * huge_page : wanted;
  void* const block = is_large ? std::aligned_alloc(huge_page, bytes) : std::malloc(bytes);
  if (block == nullptr) throw std::bad_alloc();
  if (is_large) madvise(block, bytes, MADV_HUGEPAGE);
  return block;
}

}  // namespace plait::cpu::linalg
