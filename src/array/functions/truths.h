/// `any`, `all` and `sum` of a mask that is in memory already. A loop would widen each bool to
/// count it, and could not stop early.
#pragma once

#include <optional>

#include "array/array.h"

namespace plait {

/// The result of `max`, `min` or `sum` (as int64), with the reduced axes kept. Nothing if `mask` is
/// not such a mask, or if `axes` are not its last ones and long.
std::optional<Array> fold_stored_mask(const Op& reduction, const Array& mask, AxisMask axes);

}  // namespace plait
