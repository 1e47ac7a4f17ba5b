/// The transforms that are operations on arrays.
#include "array/abi/registration.h"

#include "transform/derivatives.h"

namespace plait {
namespace {

[[maybe_unused]] const bool registered =
    (register_operation("stop_gradient(x)", stop_gradient), true);

}  // namespace
}  // namespace plait
