#include "array/evaluation/staging.h"

#include <cstring>

#include "backend/cpu/direct.h"

namespace plait {

void Staging::copy_first(std::byte* to, const std::byte* from, int64_t bytes) {
  if (bytes > 0) moves_.push_back({to, from, bytes});
}

Ref<Buffer> Staging::add(const Access& access, std::byte* base) {
  const Array& array = *access.array;
  if (!access.is_staged || array.size() == 0) {
    addresses_.push_back(base + array.layout().offset);
    return {};
  }
  for (Stage& stage : stages_) {
    if (stage.base == base && stage.dtype == array.dtype() && stage.layout.shape == array.shape() &&
        same_places(stage.layout, array.layout())) {
      stage.is_written |= access.is_written;
      addresses_.push_back(stage.copy);
      return {};
    }
  }
  Ref<Buffer> copy = allocate(array.size() * itemsize(array.dtype()));
  stages_.push_back({base, array.layout(), array.dtype(), copy->data(), access.is_written});
  addresses_.push_back(copy->data());
  return copy;
}

void Staging::run(FunctionRef<void(Addresses)> work) const {
  for (const auto& [to, from, bytes] : moves_) std::memcpy(to, from, bytes);
  for (const Stage& stage : stages_) {
    cpu::copy_elements(stage.dtype, stage.copy, stage.packed(), stage.base, stage.layout);
  }
  work({addresses_.data(), addresses_.end()});
  for (const Stage& stage : stages_) {
    if (!stage.is_written) continue;
    cpu::copy_elements(stage.dtype, stage.base, stage.layout, stage.copy, stage.packed());
  }
}

}  // namespace plait
