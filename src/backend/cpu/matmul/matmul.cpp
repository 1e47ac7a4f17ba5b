#include "backend/cpu/matmul/matmul.h"

#include <algorithm>

#include "backend/cpu/matmul/multiplier.h"
#include "backend/cpu/matmul/product.h"
#include "base/host.h"
#include "base/rounding.h"
#include "base/small_vector.h"
#include "base/thread_pool.h"

namespace plait::cpu {
namespace {

/// In seconds. Shorter work is never interrupted, so it may run while the engine lock is held.
constexpr double min_interruptible_time = 5e-3;

Matrix first_matrix(Matrices matrices) {
  const Layout& layout = matrices.layout;
  const int last = layout.ndim() - 1;
  return {matrices.base + layout.offset, layout.strides[last - 1], layout.strides[last]};
}

/// Products that differ only in where their matrices lie.
class Batch {
 public:
  Batch(Matrices result, Matrices a, Matrices b) {
    const Dims& shape = result.layout.shape;
    const int last = shape.size() - 1;
    first_ = {first_matrix(result), first_matrix(a), first_matrix(b),
              shape[last - 1],      shape[last],     a.layout.shape[last]};
    for (int axis = last - 2; axis >= 0; --axis) {
      add_axis({shape[axis], result.layout.strides[axis], a.layout.strides[axis],
                b.layout.strides[axis]});
    }
  }

  const Product& first() const { return first_; }
  int64_t size() const { return size_; }

  Product operator[](int64_t index) const {
    Product product = first_;
    for (const Axis& axis : axes_) {
      int64_t position = index;
      // The last axis, which is often the only one, needs no division.
      if (&axis != &axes_.back()) {
        position %= axis.extent;
        index /= axis.extent;
      }
      product.result.data += position * axis.result_stride;
      product.a.data += position * axis.a_stride;
      product.b.data += position * axis.b_stride;
    }
    return product;
  }

 private:
  struct Axis {
    int64_t extent, result_stride, a_stride, b_stride;
  };

  void add_axis(Axis axis) {
    if (axis.extent == 1 || add_to_rows(axis)) return;
    axes_.push_back(axis);
    size_ *= axis.extent;
  }

  /// A stack of matrices times one matrix is a single taller product, if their rows line up.
  bool add_to_rows(Axis axis) {
    if (axis.b_stride != 0) return false;
    if (first_.rows == 1) {
      first_.result.row_stride = axis.result_stride;
      first_.a.row_stride = axis.a_stride;
    }
    if (axis.result_stride != first_.rows * first_.result.row_stride) return false;
    if (axis.a_stride != first_.rows * first_.a.row_stride) return false;
    first_.rows *= axis.extent;
    return true;
  }

  Product first_;
  SmallVector<Axis, 4> axes_;  ///< Fastest first.
  int64_t size_ = 1;
};

void multiply_range(const ProductKernels& kernels, const Batch& batch, int64_t begin, int64_t end) {
  const Multiplier multiply(kernels, batch.first());
  for (int64_t index = begin; index < end; ++index) multiply(batch[index]);
}

void multiply_on_pool(const ProductKernels& kernels, const Batch& batch, double time_each) {
  // With this many tasks each, threads that get unequal shares still finish close together.
  constexpr int64_t tasks_per_worker = 8;
  const double time = time_each * static_cast<double>(batch.size());
  const bool interruptible = time >= min_interruptible_time;
  const int workers = workers_for(kernels, time);

  const bool too_few = batch.size() < tasks_per_worker * workers && batch.size() % workers != 0;
  if (batch.size() == 1 || time_each > max_task_time ||
      (too_few && workers_for(kernels, time_each) == workers)) {
    for (int64_t index = 0; index < batch.size(); ++index) {
      multiply_in_blocks(kernels, batch[index], interruptible);
    }
    return;
  }

  const int64_t group = std::clamp<int64_t>(batch.size() / (tasks_per_worker * workers), 1,
                                            static_cast<int64_t>(max_task_time / time_each));
  parallel_for(divide_up(batch.size(), group), workers, [&](int64_t index, int worker) {
    if (interruptible && worker == 0) poll_interrupt();
    multiply_range(kernels, batch, index * group, std::min((index + 1) * group, batch.size()));
  });
}

}  // namespace

void matmul(DType dtype, Matrices result, Matrices a, Matrices b) {
  if (result.layout.size() == 0) return;
  const ProductKernels& kernels = product_kernels(dtype);
  const Batch batch(result, a, b);
  const double time_each = estimate_time(kernels, batch.first());
  if (time_each * static_cast<double>(batch.size()) < 2 * min_task_time) {
    multiply_range(kernels, batch, 0, batch.size());
  } else {
    multiply_on_pool(kernels, batch, time_each);
  }
}

}  // namespace plait::cpu
