/// Reads the types that CUDA C++ and OpenCL C have, and the symbols that CUDA mangles.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/gpu/traits.h"
#include "kernel/prototype.h"

namespace plait::kernel {

/// As `parse_type`, with address spaces, halves, vectors and complex types. It has no name in it.
CType parse_gpu_type(std::string_view text, gpu::Dialect dialect);

bool is_local_pointer(std::string_view type);

/// Every way to write a parameter of OpenCL's that plait can pass, such that no two are one type.
std::vector<std::string> opencl_spellings(bool has_float64);

struct Symbol {
  std::string name;  ///< With its namespaces and template arguments.
  std::optional<std::vector<std::string>> parameters = {};  ///< Nothing if it is not mangled.
};

Symbol read_symbol(const std::string& symbol);

/// The same for text such as "void f<int>(int*, float)".
Symbol read_demangled(std::string_view text);

}  // namespace plait::kernel
