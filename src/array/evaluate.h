/// Finishes pending work, or says how it would be done.
#pragma once

#include <span>
#include <string>

#include "array/array.h"

namespace plait {

/// Computes the arrays, together where they share work. If it raises MemoryError or is interrupted,
/// what was not finished stays pending.
void evaluate(std::span<const Array> arrays);
void evaluate(std::span<const Ref<Node>> nodes);
void evaluate(const Ref<Node>& node);

/// The loops that `evaluate` would run, with their inputs and the bytes that they move.
std::string explain(std::span<const Array> arrays);

}  // namespace plait
