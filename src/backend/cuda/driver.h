/// NVIDIA's cards, through the CUDA driver, NVRTC and cuBLAS. Each is loaded when first needed.
#pragma once

#include <memory>
#include <vector>

#include "backend/gpu/driver.h"

namespace plait::cuda {

/// In CUDA's own order. Raises RuntimeError if there is no driver, or it finds no card.
std::vector<std::unique_ptr<gpu::Driver>> find_drivers();

}  // namespace plait::cuda
