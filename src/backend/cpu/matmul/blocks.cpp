/// Shares one large product between threads.
#include <algorithm>
#include <bit>
#include <cmath>
#include <memory>

#include "backend/cpu/matmul/multiplier.h"
#include "backend/cpu/matmul/product.h"
#include "base/host.h"
#include "base/thread_pool.h"

namespace plait::cpu {
namespace {

/// An axis, cut into nearly equal parts.
struct Cuts {
  int64_t extent;
  int64_t parts = 1;

  int64_t part_size() const { return extent / parts; }

  Interval operator[](int64_t part) const { return {start(part), start(part + 1) - start(part)}; }

  int64_t start(int64_t part) const {
    // BLAS is quickest on whole panels, and threads should not write to the same cache line.
    constexpr int64_t panel = 16;
    if (part == parts) return extent;
    const int64_t even = part * part_size() + std::min(part, extent % parts);
    return part_size() >= 4 * panel ? (even + panel / 2) / panel * panel : even;
  }
};

/// A vector times a matrix of short rows runs at the speed of memory, which is a third faster if
/// each thread reads whole rows. This is how many slabs of rows repay adding up their results.
int64_t slabs_of_rows(const ProductKernels& kernels, const Product& product) {
  constexpr int64_t short_row_bytes = 16 << 10;
  constexpr int64_t least_rows = 256;
  constexpr int64_t most_slabs = 8;
  const bool applies = product.rows == 1 && product.b.column_stride == kernels.itemsize &&
                       product.columns * kernels.itemsize <= short_row_bytes;
  return applies ? std::min(product.depth / least_rows, most_slabs) : 1;
}

/// Each part of a sum needs a result of its own, so it is cut only into slabs, or if it is much
/// longer than the result is wide. The thread count has no say in it, and so does not change the
/// order of the sum.
int64_t depth_parts(const ProductKernels& kernels, const Product& product, double time) {
  constexpr int64_t least_ratio = 8;
  constexpr double most_parts = 64;
  if (kernels.add == nullptr) return 1;
  const int64_t by_shape =
      std::max({product.depth / (least_ratio * std::max(product.rows, product.columns)),
                slabs_of_rows(kernels, product), slabs_of_rows(kernels, product.transposed())});
  const auto by_time = static_cast<int64_t>(std::min(time / min_task_time, most_parts));
  return static_cast<int64_t>(
      std::bit_floor<uint64_t>(std::max<int64_t>(1, std::min(by_shape, by_time))));
}

/// Makes `count` blocks that are as square as they can be, since each reads its rows of `a` and its
/// columns of `b`.
void cut_result(Cuts& rows, Cuts& columns, int64_t count) {
  for (int64_t factor = 2; count > 1; ++factor) {
    for (; count % factor == 0; count /= factor) {
      Cuts& longer = rows.part_size() >= columns.part_size() ? rows : columns;
      longer.parts = std::min(longer.parts * factor, longer.extent);
    }
  }
}

/// Only the upper blocks are computed, and two on the diagonal are the work of one other. So an
/// even number of parts makes half its square of equal tasks, which should share out evenly or be
/// many.
void cut_symmetric_result(Cuts& rows, Cuts& columns, int64_t count) {
  constexpr int64_t many_each = 4;
  if (count == 1 || rows.extent < 2) return;
  const auto is_enough = [count](int64_t tasks) {
    return tasks % count == 0 || tasks >= many_each * count;
  };
  int64_t parts = 2;
  while (parts + 2 <= rows.extent && !is_enough(parts * parts / 2)) parts += 2;
  rows.parts = columns.parts = parts;
}

/// One of two unequal pieces of a block. A thread takes its large piece first, and if it has only
/// half of a CPU, another takes the small one and they finish together. Equal pieces would have to
/// be more to do as well, and each packs an operand again.
Product piece_of(const Product& block, bool large) {
  const bool by_rows = block.rows >= block.columns;
  const Cuts thirds{by_rows ? block.rows : block.columns, 3};
  const Interval piece = large ? Interval{0, thirds.start(2)} : thirds[2];
  return block.part(by_rows ? piece : Interval{0, block.rows},
                    by_rows ? Interval{0, block.columns} : piece, {0, block.depth});
}

/// Whether blocks of this size, which take this many seconds, should be cut into pieces.
bool is_worth_pieces(int64_t rows, int64_t columns, double time) {
  constexpr int64_t least_side = 384;
  constexpr double least_time = 1e-3;  // Linux shares a CPU in turns of a few milliseconds.
  return std::max(rows, columns) >= least_side && time >= least_time;
}

/// Where each part of a cut sum goes. The first is the result itself.
class PartialSums {
 public:
  PartialSums(const ProductKernels& kernels, const Product& product, int64_t count)
      : kernels_(kernels),
        product_(product),
        count_(count),
        bytes_each_(product.rows * product.columns * kernels.itemsize),
        bytes_(std::make_unique_for_overwrite<std::byte[]>((count - 1) * bytes_each_)) {}

  Matrix operator[](int64_t part) const {
    if (part == 0) return product_.result;
    const int64_t size = kernels_.itemsize;
    return {bytes_.get() + (part - 1) * bytes_each_, product_.columns * size, size};
  }

  /// Pairwise; the count is a power of two.
  void add_up() const {
    for (int64_t half = count_ / 2; half > 0; half /= 2) {
      for (int64_t part = 0; part < half; ++part) {
        kernels_.add((*this)[part], (*this)[part + half], product_.rows, product_.columns);
      }
    }
  }

 private:
  const ProductKernels& kernels_;
  const Product& product_;
  int64_t count_;
  int64_t bytes_each_;
  std::unique_ptr<std::byte[]> bytes_;
};

}  // namespace

double estimate_time(const ProductKernels& kernels, const Product& product) {
  constexpr double call_time = 20e-9;
  constexpr double bytes_per_second = 40e9;
  const double elements =
      static_cast<double>(product.rows + product.columns) * static_cast<double>(product.depth) +
      static_cast<double>(product.rows * product.columns);
  return call_time + product.multiplications() * kernels.multiplication_time +
         elements * static_cast<double>(kernels.itemsize) / bytes_per_second;
}

int workers_for(const ProductKernels& kernels, double time) {
  const int available = std::min(num_threads(), kernels.max_workers());
  return static_cast<int>(std::clamp<double>(time / min_task_time, 1, available));
}

void multiply_in_blocks(const ProductKernels& kernels, const Product& product, bool interruptible) {
  const double time = estimate_time(kernels, product);
  const int workers = workers_for(kernels, time);
  // Every further block packs its operands again, so there are as few as interrupts allow.
  const int64_t tasks = workers * static_cast<int64_t>(std::ceil(time / workers / max_task_time));

  const Cuts depth{product.depth, depth_parts(kernels, product, time)};
  Cuts rows{product.rows};
  Cuts columns{product.columns};
  const bool symmetric = product.is_symmetric();
  (symmetric ? cut_symmetric_result : cut_result)(rows, columns, (tasks - 1) / depth.parts + 1);

  const PartialSums sums(kernels, product, depth.parts);
  const Multiplier multiply(kernels, product);
  const int64_t blocks = depth.parts * rows.parts * columns.parts;
  const bool in_pieces = !symmetric && blocks == workers && workers > 1 &&
                         is_worth_pieces(rows.part_size(), columns.part_size(), time / workers);
  const int64_t pieces = in_pieces ? 2 : 1;
  const auto compute = [&](int64_t part, Interval i, Interval j, int64_t piece = 0) {
    Product block = product.part(i, j, depth[part]);
    block.result = sums[part].from(i.begin, j.begin);
    multiply(in_pieces ? piece_of(block, piece == 0) : block);
    if (symmetric && i.begin < j.begin) {
      kernels.copy(sums[part].from(j.begin, i.begin), block.result.transposed(), j.size, i.size);
    }
  };
  parallel_for(blocks * pieces, workers, [&](int64_t task, int worker) {
    if (interruptible && worker == 0) poll_interrupt();
    const int64_t index = task / pieces;
    const int64_t part = index / columns.parts / rows.parts;
    const int64_t row = index / columns.parts % rows.parts;
    const int64_t column = index % columns.parts;
    if (!symmetric || rows.parts == 1 || row < column) {
      compute(part, rows[row], columns[column], task % pieces);
    } else if (row == column && row % 2 != 0) {
      compute(part, rows[row - 1], columns[column - 1]);
      compute(part, rows[row], columns[column]);
    }
  });
  sums.add_up();
}

}  // namespace plait::cpu
