#include "backend/cpu/matmul/multiplier.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "backend/cpu/steps/opaque_steps.h"
#include "base/padding.h"

namespace plait::cpu {
namespace {

/// With more rows than this, BLAS's packing of `b` is repaid.
constexpr int64_t few_rows = 32;

/// A matrix up to this size stays in the second-level cache, beside what streams past it.
constexpr int64_t cached_bytes = 128 << 10;

/// A larger matrix comes from too far away to be read across its grain.
constexpr int64_t near_bytes = 1 << 20;

/// The most terms that are added in sequence, which limits rounding error.
constexpr int64_t deepest_slab = 512;

/// A band of rows this high, of `a` and of the result, stays in cache while it crosses `b`.
constexpr int64_t band_rows = 48;

/// Plain loops finish this many multiplications sooner than an operand could be packed.
constexpr double too_few_to_pack = 256;

/// For a few rows times a matrix, which is read once, in the order in which it lies.
std::optional<Sweep> sweep_for_few_rows(const ProductSteps& steps, const Product& product,
                                        int64_t itemsize) {
  constexpr int64_t longest_dot = 2048;  // So that the rows of `a` stay in cache.
  // The processor fetches ahead in only a few long rows at once. But each slab also moves the
  // result, and so must be several times its size.
  constexpr int64_t long_row_bytes = 1024;
  constexpr int64_t terms_per_row = 4;

  if (product.rows > few_rows) return std::nullopt;
  // In shorter dot products, adding up the lanes would cost more than packing `b`.
  if (product.b.row_stride == itemsize && product.depth >= steps.lanes * product.rows) {
    return Sweep{.step = steps.take_dots,
                 .slab_depth = longest_dot,
                 .packs_a = product.a.column_stride != itemsize};
  }
  if (product.b.column_stride != itemsize) return std::nullopt;
  const int64_t row_bytes = product.columns * itemsize;
  const bool streams = row_bytes > long_row_bytes && product.depth > cached_bytes / row_bytes;
  return Sweep{.step = steps.combine_rows,
               .slab_depth = streams ? terms_per_row * product.rows : deepest_slab,
               .packs_result = product.result.column_stride != itemsize};
}

std::optional<Sweep> choose_sweep(const ProductSteps& steps, const Product& product,
                                  int64_t itemsize) {
  // Such a row of the result would leave half of each vector idle.
  const bool is_narrow = 2 * product.columns <= steps.lanes;
  const bool is_b_cached = product.depth <= cached_bytes / itemsize / product.columns;
  const bool is_a_in_order =
      product.a.column_stride == itemsize || product.depth <= near_bytes / itemsize / product.rows;

  if (product.columns < product.rows && product.depth > steps.lanes &&
      (is_narrow || !is_b_cached || !is_a_in_order)) {
    if (std::optional<Sweep> sweep = sweep_for_few_rows(steps, product.transposed(), itemsize)) {
      sweep->is_transposed = true;
      return sweep;
    }
  }
  if (std::optional<Sweep> sweep = sweep_for_few_rows(steps, product, itemsize)) return sweep;
  if (!is_b_cached || !is_a_in_order) return std::nullopt;
  return Sweep{.step = steps.combine_rows,
               .slab_depth = deepest_slab,
               .packs_b = product.b.column_stride != itemsize,
               .packs_result = product.result.column_stride != itemsize};
}

bool packs(const Sweep& sweep) { return sweep.packs_a || sweep.packs_b || sweep.packs_result; }

/// Memory for a matrix in C order, which begins on a cache line.
class Room {
 public:
  Room(int64_t rows, int64_t columns, int64_t itemsize)
      : matrix_{nullptr, columns * itemsize, itemsize} {
    if (rows == 0) return;
    bytes_ = std::make_unique_for_overwrite<std::byte[]>(rows * columns * itemsize + cache_line);
    matrix_.data = bytes_.get() + -reinterpret_cast<uintptr_t>(bytes_.get()) % cache_line;
  }

  Matrix matrix() const { return matrix_; }

 private:
  Matrix matrix_;
  std::unique_ptr<std::byte[]> bytes_;
};

}  // namespace

Multiplier::Multiplier(const ProductKernels& kernels, const Product& whole) : kernels_(kernels) {
  if (kernels.dtype != DType::float32 && kernels.dtype != DType::float64) return;
  // BLAS packs nothing for a vector.
  if (whole.rows == 1 || whole.columns == 1 || whole.depth == 0) return;
  sweep_ = choose_sweep(opaque_steps().products[kernels.dtype == DType::float64], whole,
                        kernels.itemsize);
  if (sweep_ && packs(*sweep_) && whole.multiplications() <= too_few_to_pack) sweep_.reset();
}

void Multiplier::operator()(const Product& block) const {
  if (!sweep_) return kernels_.multiply(block);
  if (sweep_->is_transposed) return run_slabs(block.transposed());
  if (block.depth > sweep_->slab_depth || block.rows > band_rows || packs(*sweep_)) {
    return run_slabs(block);
  }
  sweep_->step(block, false);
}

void Multiplier::run_slabs(const Product& product) const {
  const auto [step, slab_depth, is_transposed, packs_a, packs_b, packs_result] = *sweep_;
  const int64_t rows = product.rows;
  const int64_t columns = product.columns;
  const int64_t depth = std::min(product.depth, slab_depth);
  const Room a(packs_a ? rows : 0, depth, kernels_.itemsize);
  const Room b(packs_b ? depth : 0, columns, kernels_.itemsize);
  const Room sums(packs_result ? rows : 0, columns, kernels_.itemsize);
  for (int64_t k = 0; k < product.depth; k += depth) {
    Product slab = product.part({0, rows}, {0, columns}, {k, std::min(depth, product.depth - k)});
    if (packs_a) kernels_.copy(a.matrix(), std::exchange(slab.a, a.matrix()), rows, slab.depth);
    if (packs_b) kernels_.copy(b.matrix(), std::exchange(slab.b, b.matrix()), slab.depth, columns);
    if (packs_result) slab.result = sums.matrix();
    for (int64_t top = 0; top < rows; top += band_rows) {
      step(slab.part({top, std::min(band_rows, rows - top)}, {0, columns}, {0, slab.depth}), k > 0);
    }
  }
  if (packs_result) kernels_.copy(product.result, sums.matrix(), rows, columns);
}

}  // namespace plait::cpu
