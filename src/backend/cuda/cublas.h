/// Matrix products in cuBLAS.
#pragma once

#include <memory>

#include "backend/cuda/api.h"
#include "backend/gpu/work.h"

namespace plait::cuda {

using BlasHandle = struct OpaqueBlas*;  // cublasHandle_t

enum class BlasStatus {  // cublasStatus_t
  success = 0,           // CUBLAS_STATUS_SUCCESS
  not_initialized = 1,   // CUBLAS_STATUS_NOT_INITIALIZED
  out_of_memory = 3,     // CUBLAS_STATUS_ALLOC_FAILED
  not_supported = 15,    // CUBLAS_STATUS_NOT_SUPPORTED
};

enum class Operation {  // cublasOperation_t
  none = 0,             // CUBLAS_OP_N
  transpose = 1,        // CUBLAS_OP_T
};

enum class ElementType {  // cudaDataType
  float32 = 0,            // CUDA_R_32F
  float64 = 1,            // CUDA_R_64F
  float16 = 2,            // CUDA_R_16F
  complex64 = 4,          // CUDA_C_32F
  complex128 = 5,         // CUDA_C_64F
};

/// Neither rounds its operands, as TF32 would.
enum class Precision {  // cublasComputeType_t
  float32 = 68,         // CUBLAS_COMPUTE_32F
  float64 = 70,         // CUBLAS_COMPUTE_64F
};

enum class Algorithm {  // cublasGemmAlgo_t
  best = -1,            // CUBLAS_GEMM_DEFAULT
};

enum class MathMode {      // cublasMath_t
  wide_partial_sums = 16,  // CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION
};

[[noreturn]] void raise_failure(const char* symbol, BlasStatus status);

struct BlasApi {
  SharedLibrary library;

  Call<BlasStatus(BlasHandle*)> create{library, "cublasCreate_v2"};
  Call<BlasStatus(BlasHandle, StreamHandle)> set_stream{library, "cublasSetStream_v2"};
  Call<BlasStatus(BlasHandle, MathMode)> set_math_mode{library, "cublasSetMathMode"};
  Call<BlasStatus(BlasHandle, Operation, Operation, int rows, int columns, int depth,
                  const void* alpha, const void* a, ElementType, int leading, long long stride,
                  const void* b, ElementType, int leading_b, long long stride_b, const void* beta,
                  void* c, ElementType, int leading_c, long long stride_c, int count, Precision,
                  Algorithm)>
      multiply{library, "cublasGemmStridedBatchedEx"};
};

/// Null if there is no cuBLAS of that major version of CUDA, or of an older one.
std::unique_ptr<const BlasApi> load_blas(int toolkit);

/// A handle, which is never destroyed. It has one workspace, and so serves one stream. The stream's
/// context must be current.
class Blas {
 public:
  Blas(const BlasApi& api, StreamHandle stream);

  /// Returns false if cuBLAS can't take it.
  bool multiply(const gpu::Product& product) const;

 private:
  const BlasApi& api_;
  BlasHandle handle_ = nullptr;
};

}  // namespace plait::cuda
