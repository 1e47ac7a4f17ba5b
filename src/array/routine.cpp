#include "array/routine.h"

#include "base/error.h"

namespace plait {

Routine::Change Routine::tangent(const Call& /*call*/, std::span<const Change> /*tangents*/) const {
  throw TypeError("there is no derivative rule for ", name);
}

}  // namespace plait
