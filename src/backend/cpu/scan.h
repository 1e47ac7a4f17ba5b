/// Running sums and products along one axis. Each adds its terms in turn, and so has NumPy's bits.
#pragma once

#include "backend/cpu/opaque.h"

namespace plait::cpu {

void cumsum(Elements result, Elements array, int axis);
void cumprod(Elements result, Elements array, int axis);

}  // namespace plait::cpu
