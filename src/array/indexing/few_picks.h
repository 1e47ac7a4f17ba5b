/// Indexing by short arrays, as loops over small problems do it. Describing such a selection to
/// `gather` takes several times as long as copying it.
///
/// Each function declines all but the plainest keys, and every key that is an error. It has then
/// changed nothing.
#pragma once

#include <optional>
#include <span>

#include "array/indexing/picks.h"
#include "array/number.h"

namespace plait {

std::optional<Array> read_few(const Array& array, std::span<const Selector> selectors);

[[nodiscard]] bool write_few(const Array& array, std::span<const Selector> selectors,
                             Operand source);

}  // namespace plait
