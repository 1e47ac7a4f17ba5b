/// Adds steps to the record that transforms keep (see array/tracing/trace.h).
#pragma once

#include <span>

#include "array/tracing/trace.h"
#include "base/function_ref.h"

namespace plait {

/// Has `run` compute a primitive of `inputs`, or of copies of them, and records it.
Array record_primitive(const Op& op, std::span<const Array> inputs, AxisMask axes,
                       FunctionRef<Array(std::span<const Array>)> run);

/// Has `run` write `source`, which has the target's shape and type, and records it. Raises
/// ValueError if a transform's values would get out that way.
void record_write(const Array& target, const Array& source, FunctionRef<void()> run);

/// A private copy of `array` that depends on the `added` levels, and no longer on the `removed`.
Array with_levels(const Array& array, Levels added, Levels removed);

/// A private copy of `output` whose derivative at `level` is what `rule` says.
Array with_custom_rule(const Array& output, Levels level, std::span<const Array> primals,
                       std::span<const Array> residuals, std::shared_ptr<const CustomRule> rule);

}  // namespace plait
