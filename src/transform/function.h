/// The functions that transforms take: flat lists of arrays in and out.
#pragma once

#include <functional>
#include <vector>

#include "array/array.h"

namespace plait {

using Arrays = std::vector<Array>;
using ArrayFunction = std::function<Arrays(const Arrays&)>;

}  // namespace plait
