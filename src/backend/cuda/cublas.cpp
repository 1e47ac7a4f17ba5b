#include "backend/cuda/cublas.h"

#include <algorithm>
#include <complex>
#include <limits>
#include <optional>

#include "backend/cuda/toolkit.h"
#include "base/error.h"

namespace plait::cuda {
namespace {

using Matrix = gpu::Product::Matrix;

constexpr ToolkitPart cublas_part{"cublas", "cublas", "11"};

std::optional<ElementType> element_type(DType dtype) {
  switch (dtype) {
    case DType::float16: return ElementType::float16;
    case DType::float32: return ElementType::float32;
    case DType::float64: return ElementType::float64;
    case DType::complex64: return ElementType::complex64;
    case DType::complex128: return ElementType::complex128;
    default: return std::nullopt;
  }
}

/// Zero if cuBLAS would refuse it. It wants lines that don't overlap, even where there is only one.
int64_t leading_of(const Matrix& matrix, int64_t rows, int64_t columns) {
  const int64_t lines = matrix.is_transposed ? columns : rows;
  const int64_t length = matrix.is_transposed ? rows : columns;
  if (lines == 1) return length;
  return matrix.leading >= length ? matrix.leading : 0;
}

bool is_positive_int(int64_t number) {
  return number > 0 && number <= std::numeric_limits<int>::max();
}

Operation operation_on(const Matrix& matrix) {
  return matrix.is_transposed ? Operation::transpose : Operation::none;
}

std::byte* start_of(const Matrix& matrix) {
  return matrix.first.buffer->data() + matrix.first.offset;
}

}  // namespace

void raise_failure(const char* symbol, BlasStatus status) {
  const std::string message =
      concat(symbol, " failed with cublasStatus_t ", static_cast<int>(status));
  // On a full card it is the start of cuBLAS's own runtime that fails.
  if (status == BlasStatus::out_of_memory || status == BlasStatus::not_initialized) {
    throw MemoryError(message, ": the card may be out of memory");
  }
  throw RuntimeError(message);
}

std::unique_ptr<const BlasApi> load_blas(int toolkit) {
  try {
    return std::unique_ptr<const BlasApi>(new BlasApi{open_part(cublas_part, toolkit)});
  } catch (const RuntimeError&) {
    return nullptr;
  }
}

Blas::Blas(const BlasApi& api, StreamHandle stream) : api_(api) {
  api_.create(&handle_);
  api_.set_stream(handle_, stream);
  api_.set_math_mode(handle_, MathMode::wide_partial_sums);
}

bool Blas::multiply(const gpu::Product& product) const {
  const auto& [dtype, rows, columns, depth, count, a, b, c] = product;
  const std::optional<ElementType> type = element_type(dtype);
  const int64_t leading_a = leading_of(a, rows, depth);
  const int64_t leading_b = leading_of(b, depth, columns);
  const int64_t leading_c = leading_of(c, rows, columns);
  const auto sizes = {rows, columns, depth, count, leading_a, leading_b, leading_c};
  if (!type || !std::ranges::all_of(sizes, is_positive_int)) return false;
  if (count > 1 && std::min({a.stride, b.stride, c.stride}) < 0) return false;

  // A real factor is the first part of a complex one, and zero is the same in any type. cuBLAS
  // reads them as its own complex types, which are aligned to their whole size.
  alignas(8) static constexpr std::complex<float> narrow_one = 1;
  alignas(16) static constexpr std::complex<double> wide_one = 1;
  alignas(16) static constexpr std::complex<double> zero = 0;
  const bool is_wide = real_dtype(dtype) == DType::float64;
  const void* one = is_wide ? static_cast<const void*>(&wide_one) : &narrow_one;

  // cuBLAS reads by columns, and so sees each matrix transposed. Its product is c' = b' @ a'.
  const auto narrow = [](int64_t size) { return static_cast<int>(size); };
  const auto stride = [&](const Matrix& matrix) { return product.count > 1 ? matrix.stride : 0; };
  return api_.multiply.succeeds_unless(
      BlasStatus::not_supported, handle_, operation_on(b), operation_on(a),  //
      narrow(columns), narrow(rows), narrow(depth), one,                     //
      start_of(b), *type, narrow(leading_b), stride(b),                      //
      start_of(a), *type, narrow(leading_a), stride(a), &zero,               //
      start_of(c), *type, narrow(leading_c), stride(c),                      //
      narrow(count), is_wide ? Precision::float64 : Precision::float32, Algorithm::best);
}

}  // namespace plait::cuda
