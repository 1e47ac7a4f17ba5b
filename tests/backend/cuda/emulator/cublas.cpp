/// The product of cuBLAS, as its manual defines it: by columns.

#include <cublas_v2.h>

#include <algorithm>
#include <complex>

#include "base/float16.h"
#include "card.h"

using namespace emulator;

struct cublasContext {
  Card* card;
  CUstream stream = nullptr;
};

namespace {

using Number = std::complex<double>;

size_t size_of(cudaDataType type) {
  const std::map<cudaDataType, size_t> sizes = {
      {CUDA_R_16F, 2}, {CUDA_R_32F, 4}, {CUDA_R_64F, 8}, {CUDA_C_32F, 8}, {CUDA_C_64F, 16}};
  return sizes.at(type);
}

Number read(const void* place, cudaDataType type) {
  switch (type) {
    case CUDA_R_16F: return static_cast<double>(*static_cast<const plait::Float16*>(place));
    case CUDA_R_32F: return *static_cast<const float*>(place);
    case CUDA_R_64F: return *static_cast<const double*>(place);
    case CUDA_C_32F: return *static_cast<const std::complex<float>*>(place);
    default: return *static_cast<const Number*>(place);
  }
}

void write(void* place, cudaDataType type, Number value) {
  switch (type) {
    case CUDA_R_16F: *static_cast<plait::Float16*>(place) = plait::Float16(value.real()); return;
    case CUDA_R_32F: *static_cast<float*>(place) = value.real(); return;
    case CUDA_R_64F: *static_cast<double*>(place) = value.real(); return;
    case CUDA_C_32F: *static_cast<std::complex<float>*>(place) = value; return;
    default: *static_cast<Number*>(place) = value;
  }
}

/// `count` matrices, each of which has this shape once the operation has been applied.
class Matrices {
 public:
  Matrices(const void* first, cudaDataType type, cublasOperation_t operation, int64_t rows,
           int64_t columns, int64_t leading, int64_t stride, int64_t count)
      : size_(size_of(type)),
        row_step_(operation == CUBLAS_OP_N ? 1 : leading),
        column_step_(operation == CUBLAS_OP_N ? leading : 1),
        stride_(stride) {
    const auto address = reinterpret_cast<CUdeviceptr>(first);
    require(operation != CUBLAS_OP_C, "conjugation is not emulated");
    require(leading >= (operation == CUBLAS_OP_N ? rows : columns), "columns must not overlap");
    require(address % size_ == 0 && stride >= 0, "matrices must be aligned, and in order");
    first_ = current_card().bytes_at(address, offset_of(count - 1, rows - 1, columns - 1) + size_);
  }

  std::byte* at(int64_t matrix, int64_t row, int64_t column) const {
    return first_ + offset_of(matrix, row, column);
  }

 private:
  int64_t offset_of(int64_t matrix, int64_t row, int64_t column) const {
    return (matrix * stride_ + row * row_step_ + column * column_step_) * size_;
  }

  std::byte* first_;
  int64_t size_, row_step_, column_step_, stride_;
};

}  // namespace

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  current_card().drain();
  *handle = new cublasContext{&current_card()};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  require(handle->stream == nullptr, "a handle's workspace must not be shared between streams");
  handle->stream = stream;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t /*handle*/, cublasMath_t mode) {
  require((mode & ~CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION) == CUBLAS_DEFAULT_MATH,
          "operands must not be rounded");
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmStridedBatchedEx(
    cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b, int m, int n, int k,
    const void* alpha, const void* first_a, cudaDataType type_a, int leading_a, long long stride_a,
    const void* first_b, cudaDataType type_b, int leading_b, long long stride_b, const void* beta,
    void* first_c, cudaDataType type, int leading_c, long long stride_c, int count,
    cublasComputeType_t precision, cublasGemmAlgo_t /*algorithm*/) {
  const bool is_wide = type == CUDA_R_64F || type == CUDA_C_64F;
  const cudaDataType factor_type = type == CUDA_R_16F ? CUDA_R_32F : type;
  require(handle->card == &current_card(), "a handle must belong to the current context");
  require(type_a == type && type_b == type, "the types must agree");
  require(precision == (is_wide ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F), "wrong precision");
  require(std::min({m, n, k, count}) > 0, "only products with something to do are emulated");
  const auto factors = reinterpret_cast<uintptr_t>(alpha) | reinterpret_cast<uintptr_t>(beta);
  require(factors % size_of(factor_type) == 0, "the factors must be aligned as cuComplex is");
  require(read(alpha, factor_type) == 1.0 && read(beta, factor_type) == 0.0,
          "only plain products are emulated");
  const Matrices a(first_a, type, on_a, m, k, leading_a, stride_a, count);
  const Matrices b(first_b, type, on_b, k, n, leading_b, stride_b, count);
  const Matrices c(first_c, type, CUBLAS_OP_N, m, n, leading_c, stride_c, count);
  const bool is_complex = type == CUDA_C_32F || type == CUDA_C_64F;
  handle->card->queue(handle->stream, [=] {
    for (int64_t element = 0; element < int64_t{count} * m * n; ++element) {
      const int64_t matrix = element / m / n, column = element / m % n, row = element % m;
      Number sum = 0;
      for (int i = 0; i < k; ++i) {
        const Number x = read(a.at(matrix, row, i), type), y = read(b.at(matrix, i, column), type);
        sum += is_complex ? x * y : x.real() * y.real();
      }
      write(c.at(matrix, row, column), type, sum);
    }
  });
  return CUBLAS_STATUS_SUCCESS;
}
