/// The error for a matrix that has the wrong shape, or no such factors. It becomes NumPy's.
#pragma once

#include "base/error.h"

namespace plait {

struct LinAlgError : ValueError {
  using ValueError::ValueError;
};

}  // namespace plait
