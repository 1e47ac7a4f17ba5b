/// An in-order OpenCL command queue.
#pragma once

#include <memory>

#include "backend/gpu/device_buffer.h"
#include "backend/gpu/driver.h"
#include "backend/opencl/api.h"
#include "backend/opencl/blas.h"

namespace plait::opencl {

/// The context and `blas` must outlive it.
std::unique_ptr<gpu::Queue> make_queue(cl::Context context, cl::Device device, const Blas& blas);

inline cl::Memory memory_of(Buffer& buffer) {
  return static_cast<cl::Memory>(gpu::device_buffer(buffer).handle());
}

}  // namespace plait::opencl
