/// The parts of C++'s library that snippets can use on a GPU, with C++'s rules for mixing types.
/// A call of `f` is rewritten as one of `plait_std_f`, and `complex<T>` as `PLAIT_COMPLEX(T)`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "backend/gpu/elements/elements.h"

namespace plait::kernel {

/// Those that only complex numbers need, such as `norm`, are there only for a source that has any.
bool is_standard_function(std::string_view name, bool has_complex);

/// Whether `plait_limit_name(T)` stands for `std::numeric_limits<T>::name()`.
bool is_numeric_limit(std::string_view name);

/// What one snippet uses.
struct StandardNeeds {
  std::vector<std::string> functions = {};
  bool has_complex = false;
  bool has_float64 = true;
};

void define_standard_library(gpu::ElementSource& source, const StandardNeeds& needs);

// Between a value as generated kernels hold it, and as a snippet does.
std::string to_snippet(DType dtype, std::string_view value);
std::string from_snippet(DType dtype, std::string_view value);

}  // namespace plait::kernel
