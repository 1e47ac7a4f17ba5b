#include "backend/cpu/linalg/batch.h"

#include <algorithm>
#include <atomic>
#include <limits>
#include <optional>

#include "backend/cpu/blas.h"
#include "backend/cpu/linalg/tiny.h"
#include "base/error.h"
#include "base/host.h"
#include "base/thread_pool.h"

namespace plait::cpu::linalg {
namespace {

/// Threads take about this much work at a time, and one is added only for as much.
constexpr double turn_microseconds = 50;

/// Shorter work gains less from OpenBLAS's threads than it takes to wake them.
constexpr double worth_blas_threads = 1000;

int batch_ndim(Elements matrices) { return matrices.layout.ndim() - 2; }

int64_t batch_size(Elements matrices) {
  return element_count(matrices.layout.shape, all_axes(batch_ndim(matrices)));
}

int64_t extent_of(Elements matrices, int axis) {
  return matrices.layout.shape[batch_ndim(matrices) + axis];
}

int as_lapack_extent(int64_t extent) {
  if (extent > std::numeric_limits<int>::max()) {
    throw ValueError("linalg: an axis of length ", extent, " is beyond LAPACK's 32-bit integers");
  }
  return static_cast<int>(extent);
}

double microseconds_each(std::span<const Elements> inputs, double weight) {
  constexpr double per_call = 0.2;
  constexpr double per_element = 0.01;
  constexpr double per_multiplication = 5e-5;
  double elements = 0;
  for (const Elements& input : inputs) {
    elements += static_cast<double>(extent_of(input, 0) * extent_of(input, 1));
  }
  const auto depth =
      static_cast<double>(std::min(extent_of(inputs[0], 0), extent_of(inputs[0], 1)));
  const double real_products = is_complex(inputs[0].dtype) ? 4 : 1;
  return weight *
         (per_call + elements * (per_element + depth * real_products * per_multiplication));
}

/// The threads that can keep busy, given that calls of OpenBLAS queue for a lock.
int64_t most_callers(Elements matrices, double microseconds_each) {
  constexpr double microseconds_per_caller = 0.4;
  const bool is_tiny = !is_complex(matrices.dtype) && extent_of(matrices, 0) <= max_tiny_order;
  const auto limit = static_cast<int64_t>(microseconds_each / microseconds_per_caller) + 1;
  return std::min<int64_t>(
      {num_threads(), Blas::get()->max_callers(), is_tiny ? max_threads : limit});
}

}  // namespace

struct Problems::Stack {
  Elements result;
  std::span<const Elements> inputs;
  int64_t size;
  int64_t turn;
  std::atomic<int64_t> taken = 0;

  std::byte* address(Elements operand, int64_t index) const {
    std::byte* place = operand.base + operand.layout.offset;
    for (int axis = batch_ndim(inputs[0]) - 1; axis > 0; --axis) {
      place += index % operand.layout.shape[axis] * operand.layout.strides[axis];
      index /= operand.layout.shape[axis];
    }
    return index == 0 ? place : place + index * operand.layout.strides[0];
  }
};

const Problem* Problems::next() {
  if (position_ == end_) {
    position_ = end_ = stack_.taken.fetch_add(stack_.turn, std::memory_order_relaxed);
    if (position_ >= stack_.size) return nullptr;
    end_ = std::min(position_ + stack_.turn, stack_.size);
    if (is_caller_ && position_ > 0) poll_interrupt();
  }
  for (size_t i = 0; i < stack_.inputs.size(); ++i) {
    const Elements input = stack_.inputs[i];
    const int rows = batch_ndim(input);
    problem_.inputs[i] = {stack_.address(input, position_), input.layout.strides[rows],
                          input.layout.strides[rows + 1]};
  }
  problem_.result = stack_.address(stack_.result, position_++);
  return &problem_;
}

int Problems::rows(int input) const { return as_lapack_extent(extent_of(stack_.inputs[input], 0)); }

int Problems::columns(int input) const {
  return as_lapack_extent(extent_of(stack_.inputs[input], 1));
}

bool Problems::is_complex() const { return plait::is_complex(stack_.inputs[0].dtype); }

void for_each_problem(Elements result, std::span<const Elements> inputs, double weight,
                      FunctionRef<void(Problems&)> kernel) {
  const double each = microseconds_each(inputs, weight);
  const auto turn = static_cast<int64_t>(turn_microseconds / each) + 1;
  Problems::Stack stack{result, inputs, batch_size(inputs[0]), turn};

  std::optional<Blas::Threads> blas_threads;
  if (each >= worth_blas_threads && 2 * stack.size <= num_threads())
    blas_threads.emplace(*Blas::get());
  const int64_t most_workers = blas_threads ? 1 : most_callers(inputs[0], each);
  const auto workers = static_cast<int>(std::clamp<int64_t>(stack.size / turn, 1, most_workers));

  parallel_for(workers, workers, [&](int64_t /*index*/, int worker) {
    Problems problems(stack, worker == 0);
    try {
      kernel(problems);
    } catch (...) {
      stack.taken = stack.size;  // The other threads stop after their turns.
      throw;
    }
  });
}

double estimate_microseconds(std::span<const Elements> inputs, double weight) {
  return static_cast<double>(batch_size(inputs[0])) * microseconds_each(inputs, weight);
}

}  // namespace plait::cpu::linalg
