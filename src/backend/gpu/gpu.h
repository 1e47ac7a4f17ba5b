/// What CUDA and OpenCL have in common: an accelerator that runs kernels compiled from source, in
/// grids of blocks of threads. A driver derives from this. Needs the engine lock.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "backend/accelerator.h"
#include "backend/gpu/arguments.h"
#include "backend/gpu/traits.h"
#include "base/function_ref.h"

namespace plait::gpu {

/// A compiled entry point. Each driver derives its own.
class Kernel {
 public:
  Kernel() = default;
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  virtual ~Kernel() = default;
};

/// The threads of one launch.
struct Grid {
  std::array<int64_t, 3> blocks = {1, 1, 1};
  std::array<int, 3> threads = {1, 1, 1};  ///< In each block.
};

/// `c = a @ b` for `count` sets of matrices, in the form that BLAS takes: each has rows of adjacent
/// elements, or columns if it `is_transposed`, which `c` never is.
struct Product {
  struct Matrix {
    Address first;
    bool is_transposed;
    int64_t leading;  ///< Elements from one row, or column, to the next.
    int64_t stride;   ///< Elements from one matrix to the next. It may be zero for `a` and `b`.
  };

  DType dtype;
  int64_t rows, columns, depth, count;
  Matrix a, b, c;
};

class Gpu : public Accelerator {
 public:
  using Accelerator::Accelerator;

  virtual const Traits& traits() const = 0;

  /// The one entry point, `entry_name`, of the source that `write` gives. That is called only if no
  /// kernel with this `key` is in memory. The kernel lasts as long as the process.
  const Kernel& kernel(std::string_view key, FunctionRef<std::string()> write);
  static constexpr std::string_view entry_name = "plait_kernel";

  virtual void launch(const Kernel& kernel, const Grid& grid, const Arguments& arguments) = 0;

  /// Queues a product in the maker's BLAS. Returns false if there is none, or it can't take this.
  virtual bool multiply(const Product& product) = 0;

  bool has(DType dtype) const final;
  bool can_run(const Op& op, DType dtype) const final;
  void run(const plan::Loop& loop, std::span<const Address> buffers) final;
  void run_opaque(const Op& op, AxisMask axes, Elements result,
                  std::span<const Elements> inputs) final;
};

}  // namespace plait::gpu
