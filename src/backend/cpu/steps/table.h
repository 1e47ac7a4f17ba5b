/// The kernels of one instruction set, and the functions that enter them in its table.
#pragma once

#include <array>
#include <vector>

#include "backend/cpu/kernels.h"

namespace plait::cpu {

template <class T>
using PerDType = std::array<T, dtype_count>;

/// Holds null where there is no kernel.
class StepTable {
 public:
  StepTable();

  /// Enters those of an operation's kernels that are not null.
  void set_elementwise(std::string_view name, const PerDType<Kernel>& kernels);

  /// Enters those of the casts from one type that are not null.
  void set_casts(DType from, const PerDType<Kernel>& kernels);

  Kernel& elementwise(const Op& op, DType dtype) { return elementwise_[op.index][index_of(dtype)]; }
  Kernel& cast(DType from, DType to) { return casts_[index_of(from)][index_of(to)]; }
  Kernel& copy(DType dtype) { return copies_[index_of(dtype)]; }
  Kernel& position() { return position_; }
  Reducer& reducer(const Op& op, DType dtype) { return reducers_[op.index][index_of(dtype)]; }

 private:
  std::vector<PerDType<Kernel>> elementwise_;
  std::vector<PerDType<Reducer>> reducers_;
  PerDType<PerDType<Kernel>> casts_{};
  PerDType<Kernel> copies_{};
  Kernel position_ = nullptr;
};

/// Steps that gain nothing from a wider instruction set. They are built once.
namespace portable {
void add_scalar_ops(StepTable& table);
void add_scalar_casts(StepTable& table);
void add_complex_reducers(StepTable& table);
}  // namespace portable

// Each of these may be called only on a CPU that has its instruction set.
inline namespace baseline {
void add_vector_steps(StepTable& table);
}
inline namespace avx2 {
void add_vector_steps(StepTable& table);
}
inline namespace avx512 {
void add_vector_steps(StepTable& table);
}

}  // namespace plait::cpu
