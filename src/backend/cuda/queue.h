/// CUDA's streams and events.
#pragma once

#include <memory>

#include "backend/cuda/context.h"
#include "backend/gpu/driver.h"

namespace plait::cuda {

std::unique_ptr<gpu::Queue> make_queue(Context& context);

/// For another library's stream, or for `every_stream`.
std::unique_ptr<gpu::Queue> borrow_queue(Context& context, StreamHandle stream);

}  // namespace plait::cuda
