/// Finishes pending work, or says how it would be done.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "array/array.h"

namespace plait {

/// Computes the arrays, together where they share work. If it raises MemoryError or is interrupted,
/// what was not finished stays pending.
void evaluate(std::span<const Array> arrays);
void evaluate(std::span<const Ref<Node>> nodes);

/// As `evaluate`, and then waits until the accelerators have done the work too.
void finish(std::span<const Array> arrays);

/// A profile shows `note` beside the loops, as the reason why they ran when they did.
void evaluate(const Ref<Node>& node, std::string_view note = {});

inline constexpr std::string_view shared_read_note = "ran at once: it reads shared memory";

/// The loops that `evaluate` would run, with their inputs and the bytes that they move.
std::string explain(std::span<const Array> arrays);

}  // namespace plait
