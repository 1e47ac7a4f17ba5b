/// The derivatives of primitives, in both directions. They are written with ordinary array
/// functions, so they fuse, and can be differentiated or batched in their turn.
#pragma once

#include <optional>
#include <span>

#include "array/tracing/trace.h"

namespace plait {

// Both raise TypeError for an operation with no rule. No result means zero.

/// The cotangent of one input of a recorded primitive, from that of its result. It has the input's
/// shape, or a length of 1 along axes that the input repeats over and that are summed already. Its
/// type may be wider, or complex where only its real part counts.
std::optional<Array> input_cotangent(Trace& step, int input, const Array& cotangent);

/// The tangent of a recorded primitive's result, from those of its inputs. It broadcasts to the
/// result's shape, and its type is as above.
std::optional<Array> result_tangent(Trace& step, std::span<const std::optional<Array>> tangents);

}  // namespace plait
