#include "backend/opencl/blas.h"

#include <algorithm>
#include <limits>

#include "backend/opencl/clblast.h"
#include "backend/opencl/queue.h"
#include "base/error.h"

namespace plait::opencl {
namespace {

// CLBlast compiles its kernels anew in every process, and most slowly for a CPU. That pays for
// products of at least this many multiplications.
constexpr double smallest_on_gpu = 1 << 24;
constexpr double smallest_on_cpu = int64_t{1} << 33;

/// Its tiles would be mostly padding in anything thinner.
constexpr int64_t shortest_side = 32;

/// Its kernels index with `int`, also in their padded copies.
constexpr int64_t most_elements = std::numeric_limits<int32_t>::max() / 2;

/// Null if it isn't installed.
const clblast::Api* clblast_api() {
  static const clblast::Api* const loaded = []() -> const clblast::Api* {
    try {
      return new clblast::Api;
    } catch (const RuntimeError&) {
      return nullptr;
    }
  }();
  return loaded;
}

struct Operand {
  cl::Memory memory;
  int64_t offset;  ///< In elements.
};

template <class Scalar>
cl::Status run(const clblast::Gemm<Scalar>& gemm, cl::Queue queue, const gpu::Product& product,
               Operand a, Operand b, Operand c) {
  const auto& [dtype, rows, columns, depth, count, left, right, result] = product;
  const int a_form = left.is_transposed ? clblast::transposed : clblast::as_it_is;
  const int b_form = right.is_transposed ? clblast::transposed : clblast::as_it_is;
  if (count == 1) {
    return gemm.one(clblast::row_major, a_form, b_form, rows, columns, depth, 1, a.memory, a.offset,
                    left.leading, b.memory, b.offset, right.leading, 0, c.memory, c.offset,
                    result.leading, &queue, nullptr);
  }
  return gemm.several(clblast::row_major, a_form, b_form, rows, columns, depth, 1, a.memory,
                      a.offset, left.leading, left.stride, b.memory, b.offset, right.leading,
                      right.stride, 0, c.memory, c.offset, result.leading, result.stride, count,
                      &queue, nullptr);
}

/// Any failure, even for want of its scratch memory, leaves the product to plait's own kernel.
bool try_to_run(cl::Queue queue, const gpu::Product& product, Operand a, Operand b, Operand c) {
  const clblast::Api& library = *clblast_api();
  return cl::success == (product.dtype == DType::float32
                             ? run(library.float32, queue, product, a, b, c)
                             : run(library.float64, queue, product, a, b, c));
}

}  // namespace

bool Blas::suits(const gpu::Product& product) const {
  const auto& [dtype, rows, columns, depth, count, a, b, c] = product;
  if (dtype != DType::float32 && dtype != DType::float64) return false;
  const int64_t size = itemsize(dtype);
  const auto is_addressable = [&](const gpu::Product::Matrix& matrix) {
    return matrix.first.offset % size == 0 && matrix.stride >= 0 &&
           matrix.first.buffer->size() / size <= most_elements;
  };
  const double work = 1.0 * rows * columns * depth * count;
  return work >= (is_cpu_ ? smallest_on_cpu : smallest_on_gpu) &&
         std::min({rows, columns, depth}) >= shortest_side &&
         1.0 * count * depth * std::max(rows, columns) <= most_elements && is_addressable(a) &&
         is_addressable(b) && is_addressable(c);
}

bool Blas::needs_preparing(const gpu::Product& product) const {
  return suits(product) &&
         states_[static_cast<int>(product.dtype)][product.count > 1] == State::untried;
}

void Blas::prepare(cl::Context context, cl::Queue queue, const gpu::Product& product) {
  const gpu::Product::Matrix element{{}, false, 1, 1};
  const int64_t count = std::min<int64_t>(product.count, 2);
  const gpu::Product tiny{product.dtype, 1, 1, 1, count, element, element, element};
  const Unique<cl::Memory> scratch(
      api().create_buffer(context, cl::mem_read_write, 2 * count * sizeof(double), nullptr));
  const Operand input{scratch.get(), 0};
  const bool works =
      clblast_api() != nullptr && try_to_run(queue, tiny, input, input, {scratch.get(), count});
  api().finish(queue);
  states_[static_cast<int>(product.dtype)][count > 1] = works ? State::ready : State::unusable;
}

bool Blas::multiply(cl::Queue queue, const gpu::Product& product) const {
  if (!suits(product) ||
      states_[static_cast<int>(product.dtype)][product.count > 1] != State::ready) {
    return false;
  }
  const auto operand = [&](const gpu::Product::Matrix& matrix) {
    return Operand{memory_of(*matrix.first.buffer), matrix.first.offset / itemsize(product.dtype)};
  };
  return try_to_run(queue, product, operand(product.a), operand(product.b), operand(product.c));
}

}  // namespace plait::opencl
