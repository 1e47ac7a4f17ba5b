/// Finds the libraries of the CUDA toolkit, which may have come from NVIDIA, pip or conda.
#pragma once

#include <filesystem>
#include <string_view>

#include "base/shared_library.h"

namespace plait::cuda {

struct ToolkitPart {
  std::string_view name;            ///< Such as "nvrtc", for libnvrtc.so.
  std::string_view pip_folder;      ///< Under nvidia/, until CUDA 13 put them all in one.
  std::string_view version_for_11;  ///< What its file name ends with in CUDA 11.
};

/// Loads the part from CUDA `newest`, or else from an older one. Raises RuntimeError, saying what
/// was looked for and where.
SharedLibrary open_part(const ToolkitPart& part, int newest);

/// Where the library that defines `symbol` was loaded from.
std::filesystem::path folder_of(const SharedLibrary& library, const char* symbol);

}  // namespace plait::cuda
