/// Runs a function written for one example on a whole batch.
#pragma once

#include "transform/function.h"

namespace plait {

/// Maps `function` over the first axis of each input, which must agree in length, and stacks the
/// outputs along a new first axis. The function runs once, on copies. Raises ValueError if there is
/// no input, or no such axis.
Arrays vmap(const ArrayFunction& function, const Arrays& inputs);

}  // namespace plait
