/// Scatters long lines by sorting their positions. The values for one place then form a run, in
/// their first order, and one thread writes that place.
#pragma once

#include "backend/gpu/opaque/scatter.h"

namespace plait::gpu {

void scatter_sorted(Gpu& gpu, const Scatter& work);
void scatter_add_sorted(Gpu& gpu, const Scatter& work);

}  // namespace plait::gpu
