#include "backend/cpu/steps/table.h"

namespace plait::cpu {
namespace {

void overlay(PerDType<Kernel>& entries, const PerDType<Kernel>& kernels) {
  for (int index = 0; index < dtype_count; ++index) {
    if (kernels[index] != nullptr) entries[index] = kernels[index];
  }
}

}  // namespace

StepTable::StepTable() : elementwise_(all_ops().size()), reducers_(all_ops().size()) {}

void StepTable::set_elementwise(std::string_view name, const PerDType<Kernel>& kernels) {
  overlay(elementwise_[op_named(name).index], kernels);
}

void StepTable::set_casts(DType from, const PerDType<Kernel>& kernels) {
  overlay(casts_[index_of(from)], kernels);
}

}  // namespace plait::cpu
