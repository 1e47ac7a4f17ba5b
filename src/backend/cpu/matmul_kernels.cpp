/// One product on one thread: by BLAS where it can read the operands, and otherwise block by block
/// from packed copies.
#include <algorithm>
#include <array>
#include <limits>
#include <memory>
#include <optional>

#include "backend/cpu/blas.h"
#include "backend/cpu/matmul_loops.h"
#include "backend/cpu/matmul_product.h"
#include "base/thread_pool.h"

namespace plait::cpu {
namespace {

/// With no more multiplications than this, plain loops finish before BLAS would have started.
constexpr double tiny_product = 64;

template <class T>
constexpr bool has_blas = !std::is_integral_v<T> && !std::is_same_v<T, Truth>;

/// Visits in tiles, so that a transposed operand stays in cache.
void for_each_element(int64_t rows, int64_t columns, const auto& visit) {
  constexpr int64_t tile_rows = 8;
  for (int64_t top = 0; top < rows; top += tile_rows) {
    const int64_t bottom = std::min(rows, top + tile_rows);
    for (int64_t j = 0; j < columns; ++j) {
      for (int64_t i = top; i < bottom; ++i) visit(i, j);
    }
  }
}

template <class To, class From>
void convert(Matrix target, Matrix source, int64_t rows, int64_t columns) {
  for_each_element(rows, columns,
                   [=](int64_t i, int64_t j) { target.store(i, j, To(source.load<From>(i, j))); });
}

template <class T>
void add(Matrix target, Matrix source, int64_t rows, int64_t columns) {
  for_each_element(rows, columns, [=](int64_t i, int64_t j) {
    target.store(i, j, plus(target.load<T>(i, j), source.load<T>(i, j)));
  });
}

/// A matrix as BLAS takes it. With one row or one column it is also a vector.
template <class T>
struct BlasMatrix {
  T* data;
  bool transposed;
  int pitch;  ///< Elements from one row to the next as it is stored.

  static std::optional<BlasMatrix> of(Matrix matrix, int64_t rows, int64_t columns) {
    if (reinterpret_cast<uintptr_t>(matrix.data) % alignof(T) != 0) return std::nullopt;
    T* data = reinterpret_cast<T*>(matrix.data);
    if (const int pitch = pitch_of(matrix, rows, columns)) return {{data, false, pitch}};
    if (const int pitch = pitch_of(matrix.transposed(), columns, rows))
      return {{data, true, pitch}};
    return std::nullopt;
  }

  /// Zero unless the rows are contiguous, in order and apart, and 32 bits can describe them.
  static int pitch_of(Matrix matrix, int64_t rows, int64_t columns) {
    constexpr int64_t size = sizeof(T);
    if (columns > 1 && matrix.column_stride != size) return 0;
    if (rows > 1 && matrix.row_stride % size != 0) return 0;
    const int64_t pitch = rows > 1 ? matrix.row_stride / size : columns;
    const bool fits = std::max(rows, pitch) <= std::numeric_limits<int>::max();
    return fits && pitch >= columns ? static_cast<int>(pitch) : 0;
  }

  int form() const { return transposed ? BlasRoutines<T>::transposed : BlasRoutines<T>::as_is; }
  int step_down() const { return transposed ? 1 : pitch; }
  int step_across() const { return transposed ? pitch : 1; }
  BlasMatrix flipped() const { return {data, !transposed, pitch}; }
};

template <class T>
typename BlasRoutines<T>::Factor factor(bool one) {
  static constexpr std::array<T, 2> values{T(0), T(1)};
  if constexpr (BlasRoutines<T>::is_real) {
    return values[one];
  } else {
    return &values[one];
  }
}

template <class T>
T dot(const BlasRoutines<T>& blas, int count, BlasMatrix<T> row, BlasMatrix<T> column) {
  if constexpr (BlasRoutines<T>::is_real) {
    return blas.dot(count, row.data, row.step_across(), column.data, column.step_down());
  } else {
    T sum;
    blas.dot(count, row.data, row.step_across(), column.data, column.step_down(), &sum);
    return sum;
  }
}

template <class T>
void gemv(const BlasRoutines<T>& blas, int rows, int depth, BlasMatrix<T> a, BlasMatrix<T> column,
          BlasMatrix<T> result, bool add) {
  blas.gemv(blas.row_major, a.form(), a.transposed ? depth : rows, a.transposed ? rows : depth,
            factor<T>(true), a.data, a.pitch, column.data, column.step_down(), factor<T>(add),
            result.data, result.step_down());
}

template <class T>
void mirror_upper_triangle(Matrix matrix, int64_t size) {
  for_each_element(size, size, [=](int64_t i, int64_t j) {
    if (i < j) matrix.store(j, i, matrix.load<T>(i, j));
  });
}

/// Returns false, having done nothing, if there is no BLAS or it can't take the matrices as they
/// lie.
template <class T>
bool multiply_by_blas(const Product& product, bool add) {
  const auto a = BlasMatrix<T>::of(product.a, product.rows, product.depth);
  const auto b = BlasMatrix<T>::of(product.b, product.depth, product.columns);
  const auto c = BlasMatrix<T>::of(product.result, product.rows, product.columns);
  const Blas* library = Blas::get();
  if (!a || !b || !c || library == nullptr) return false;
  if (c->transposed) return multiply_by_blas<T>(product.transposed(), add);

  const BlasRoutines<T>& blas = library->routines<T>();
  const auto rows = static_cast<int>(product.rows);
  const auto columns = static_cast<int>(product.columns);
  const auto depth = static_cast<int>(product.depth);
  if (rows == 1 && columns == 1) {
    *c->data = (add ? *c->data : T(0)) + dot(blas, depth, *a, *b);
  } else if (columns == 1) {
    gemv(blas, rows, depth, *a, *b, *c, add);
  } else if (rows == 1) {
    gemv(blas, columns, depth, b->flipped(), a->flipped(), c->flipped(), add);
  } else if (product.is_symmetric() && !add) {
    blas.syrk(blas.row_major, blas.upper, a->form(), rows, depth, factor<T>(true), a->data,
              a->pitch, factor<T>(false), c->data, c->pitch);
    mirror_upper_triangle<T>(product.result, rows);
  } else {
    blas.gemm(blas.row_major, a->form(), b->form(), rows, columns, depth, factor<T>(true), a->data,
              a->pitch, b->data, b->pitch, factor<T>(add), c->data, c->pitch);
  }
  return true;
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

  /// `source` itself if BLAS can read it, and otherwise a copy that lasts until the next call.
  Matrix readable(Matrix source, int64_t rows, int64_t columns) {
    if constexpr (has_blas<T> && std::is_same_v<T, Sum<T>>) {
      if (BlasMatrix<T>::of(source, rows, columns)) return source;
    }
    const Matrix copy = matrix(columns);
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

template <class T>
[[gnu::noinline]] void multiply_packed(const Product& product) {
  // BLAS wants large blocks to repay the copying. Plain loops want one of `b` to stay in L2, with
  // rows that don't alias in L1.
  constexpr int64_t side = has_blas<T> ? 512 : 224;
  const int64_t rows = std::min(product.rows, side);
  const int64_t columns = std::min(product.columns, side);
  const int64_t depth =
      std::min(product.depth, side * std::min<int64_t>(16, side / std::max(rows, columns)));
  Packed<T> a(rows, depth);
  Packed<T> b(depth, columns);
  Packed<T> sums(rows, columns);
  for (int64_t top = 0; top < product.rows; top += rows) {
    for (int64_t left = 0; left < product.columns; left += columns) {
      const Interval i{top, std::min(rows, product.rows - top)};
      const Interval j{left, std::min(columns, product.columns - left)};
      for (int64_t k = 0; k < product.depth; k += depth) {
        Product block = product.part(i, j, {k, std::min(depth, product.depth - k)});
        block.a = a.readable(block.a, block.rows, block.depth);
        block.b = b.readable(block.b, block.depth, block.columns);
        block.result = sums.matrix(j.size);
        multiply_block<Sum<T>>(block, k > 0);
      }
      convert<T, Sum<T>>(product.result.from(top, left), sums.matrix(j.size), i.size, j.size);
    }
  }
}

/// Whether plain loops would read `b` so often, and from so far apart, that a copy pays.
template <class T>
bool repays_packing(const Product& product) {
  constexpr int64_t l1_bytes = 32 << 10;
  return product.columns > 1 && product.depth * product.columns > l1_bytes / int64_t{sizeof(T)};
}

template <class T>
void multiply(const Product& product) {
  const bool loops =
      has_blas<T> ? product.multiplications() <= tiny_product : !repays_packing<T>(product);
  if (loops) return multiply_by_loops<T>(product, false);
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
    // A core's BLAS multiplies some 160 GB of operand a second, and plain loops a tenth of that.
    constexpr double time = sizeof(Sum<T>) / (has_blas<T> ? 160e9 : 16e9);
    ProductKernels kernels{multiply<T>, convert<T, T>, nullptr, max_workers<T>, sizeof(T), time};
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
