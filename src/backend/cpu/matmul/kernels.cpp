/// One product on one thread: by BLAS where it can read the operands, and otherwise block by block
/// from packed copies.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include "backend/cpu/blas.h"
#include "backend/cpu/matmul/by_blas.h"
#include "backend/cpu/matmul/by_loops.h"
#include "backend/cpu/matmul/product.h"
#include "backend/cpu/steps/opaque_steps.h"
#include "base/thread_pool.h"

namespace plait::cpu {
namespace {

/// With no more multiplications than this, plain loops finish before BLAS would have started.
constexpr double tiny_product = 64;

template <class T>
constexpr bool has_blas = !std::is_integral_v<T> && !std::is_same_v<T, Truth>;

template <class To, class From>
void convert(Matrix target, Matrix source, int64_t rows, int64_t columns) {
  if constexpr (std::is_same_v<To, From>) {
    copy_matrix<To>(target, source, rows, columns);
  } else {
    for_each_element(rows, columns, [=](int64_t i, int64_t j) {
      target.store(i, j, To(source.load<From>(i, j)));
    });
  }
}

template <class T>
void add(Matrix target, Matrix source, int64_t rows, int64_t columns) {
  for_each_element(rows, columns, [=](int64_t i, int64_t j) {
    target.store(i, j, plus(target.load<T>(i, j), source.load<T>(i, j)));
  });
}

/// Room for a packed block of a matrix of `T`, in the type that it is summed in.
template <class T>
class Packed {
 public:
  Packed(int64_t rows, int64_t columns) : capacity_(rows * columns * size) {}

  Matrix matrix(int64_t columns) {
    if (!bytes_) bytes_ = std::make_unique_for_overwrite<std::byte[]>(capacity_);
    return {bytes_.get(), columns * size, size};
  }

  /// `source` itself if it can be read at full speed, and otherwise a copy that lasts until the
  /// next call.
  Matrix readable(Matrix source, int64_t rows, int64_t columns) {
    if constexpr (!has_blas<T>) {
      if (source.column_stride == size) return source;
    } else if constexpr (std::is_same_v<T, Sum<T>>) {
      if (BlasMatrix<T>::of(source, rows, columns)) return source;
    }
    // BLAS takes either order, and a copy is quickest along the source's grain.
    const bool by_columns = has_blas<T> && columns > 1 && rows > 1 &&
                            std::abs(source.row_stride) < std::abs(source.column_stride);
    const Matrix copy = by_columns ? matrix(rows).transposed() : matrix(columns);
    convert<Sum<T>, T>(copy, source, rows, columns);
    return copy;
  }

 private:
  static constexpr int64_t size = sizeof(Sum<T>);
  int64_t capacity_;
  std::unique_ptr<std::byte[]> bytes_;
};

template <class T>
void multiply_block(const Product& block, bool add) {
  if constexpr (has_blas<T>) {
    if (multiply_by_blas<T>(block, add)) return;
  }
  multiply_by_loops<T>(block, add);
}

/// The length of the fewest equal blocks that cover an axis.
int64_t even_length(int64_t extent, int64_t longest) {
  return (extent - 1) / ((extent - 1) / longest + 1) + 1;
}

template <class T>
[[gnu::noinline]] void multiply_packed(const Product& product) {
  // BLAS wants large blocks to repay the copying. Plain loops want one of `b` to stay in L2.
  constexpr int64_t side = has_blas<T> ? 1024 : 256;
  constexpr int64_t usual_depth = 256;
  constexpr int64_t most_deepening = 32;
  const int64_t rows = even_length(product.rows, side);
  const int64_t columns = even_length(product.columns, side);
  // Where the result is narrow the blocks are deeper, so that each is still worth a call.
  const int64_t deepening = std::min(most_deepening, side / std::max(rows, columns));
  const int64_t depth = even_length(product.depth, usual_depth * deepening);
  Packed<T> a(rows, depth);
  Packed<T> b(depth, columns);
  Packed<T> sums(rows, columns);
  const bool sums_in_place = std::is_same_v<T, Sum<T>> && has_blas<T> &&
                             BlasMatrix<T>::of(product.result, product.rows, product.columns);
  for (int64_t top = 0; top < product.rows; top += rows) {
    for (int64_t left = 0; left < product.columns; left += columns) {
      const Interval i{top, std::min(rows, product.rows - top)};
      const Interval j{left, std::min(columns, product.columns - left)};
      for (int64_t k = 0; k < product.depth; k += depth) {
        Product block = product.part(i, j, {k, std::min(depth, product.depth - k)});
        block.a = a.readable(block.a, block.rows, block.depth);
        block.b = b.readable(block.b, block.depth, block.columns);
        if (!sums_in_place) block.result = sums.matrix(j.size);
        multiply_block<Sum<T>>(block, k > 0);
      }
      if (sums_in_place) continue;
      convert<T, Sum<T>>(product.result.from(top, left), sums.matrix(j.size), i.size, j.size);
    }
  }
}

/// Plain loops go down the columns of `b` again and again, which is quick only while it is in
/// cache.
template <class T>
bool needs_blocks(const Product& product) {
  constexpr int64_t l1_bytes = 32 << 10;
  return product.columns > 1 && product.depth * product.columns > l1_bytes / int64_t{sizeof(T)};
}

/// Returns false, having done nothing, unless it is a matrix of long lines times a column.
template <class T>
bool multiply_by_column(const Product& product) {
  constexpr int64_t size = sizeof(T);
  constexpr int64_t least_line = 256;
  constexpr int64_t least_lines = 16;
  if (product.columns != 1 || std::min(product.rows, product.depth) < least_lines) return false;
  const auto& [result, a, b, rows, columns, depth] = product;
  const auto& steps = std::get<VectorProducts<T>>(opaque_steps().vector_products);
  if (a.column_stride == size && b.row_stride == size && depth >= least_line) {
    steps.dot_rows({a.data, a.row_stride, rows, depth, b.data, result.data, result.row_stride});
  } else if (a.row_stride == size && result.row_stride == size && rows >= least_line) {
    steps.add_rows({a.data, a.column_stride, depth, rows, result.data, b.data, b.row_stride});
  } else {
    return false;
  }
  return true;
}

template <class T>
void multiply(const Product& product) {
  const bool loops =
      has_blas<T> ? product.multiplications() <= tiny_product : !needs_blocks<T>(product);
  if (loops) {
    // The loops sum neighbours in a row side by side, and a column has none.
    const bool is_column = has_blas<T> && product.columns == 1;
    return multiply_by_loops<T>(is_column ? product.transposed() : product, false);
  }
  if constexpr (std::is_floating_point_v<T>) {
    if (multiply_by_column<T>(product.rows == 1 ? product.transposed() : product)) return;
  }
  if constexpr (has_blas<T> && std::is_same_v<T, Sum<T>>) {
    if (multiply_by_blas<T>(product, false)) return;
  }
  multiply_packed<T>(product);
}

template <class T>
int max_workers() {
  const Blas* blas = has_blas<T> ? Blas::get() : nullptr;
  return blas != nullptr ? blas->max_callers() : max_threads;
}

/// Signed integers wrap to the same bits as unsigned ones, so they share their kernels.
template <class T>
constexpr ProductKernels kernels_for() {
  if constexpr (std::is_same_v<T, bool>) {
    return kernels_for<Truth>();
  } else if constexpr (std::is_integral_v<T> && std::is_signed_v<T>) {
    return kernels_for<std::make_unsigned_t<T>>();
  } else {
    // A core's BLAS gets through some 160 GB of operand a second, and plain loops 3e9 elements.
    constexpr double time = has_blas<T> ? sizeof(Sum<T>) / 160e9 : 1 / 3e9;
    ProductKernels kernels{multiply<T>,       copy_matrix<T>, nullptr, max_workers<T>,
                           stored_dtype<T>(), sizeof(T),      time};
    if constexpr (std::is_same_v<T, Sum<T>>) kernels.add = add<T>;
    return kernels;
  }
}

}  // namespace

const ProductKernels& product_kernels(DType dtype) {
  static constexpr auto table = [] {
    std::array<ProductKernels, dtype_count> kernels{};
    for (int index = 0; index < dtype_count; ++index) {
      kernels[index] = with_type(static_cast<DType>(index),
                                 []<class T>(std::type_identity<T>) { return kernels_for<T>(); });
    }
    return kernels;
  }();
  return table[index_of(dtype)];
}

}  // namespace plait::cpu
