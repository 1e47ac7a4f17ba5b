/// Turns definitions into functions of one dtype.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "backend/gpu/elements/elements.h"

namespace plait::gpu::elements {

/// The type in which values are computed.
std::string_view type_name(DType dtype);

bool has_function(std::string_view name, DType dtype);

/// A call of a function, which is added to `source` with all that it calls if it isn't there.
std::string call(ElementSource& source, std::string_view name, DType dtype,
                 std::span<const std::string> operands = {});

std::string call(ElementSource& source, std::string_view name, DType dtype,
                 std::initializer_list<std::string_view> operands);

/// float16 is computed as float32 is.
constexpr DType widened(DType dtype) { return dtype == DType::float16 ? DType::float32 : dtype; }

}  // namespace plait::gpu::elements
