/// NVRTC, which compiles CUDA C++ in this process. It is thread-safe.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backend/cuda/call.h"

namespace plait::cuda {

using ProgramHandle = struct OpaqueProgram*;  // nvrtcProgram

enum class NvrtcStatus {  // nvrtcResult
  success = 0,            // NVRTC_SUCCESS
  out_of_memory = 1,      // NVRTC_ERROR_OUT_OF_MEMORY
};

[[noreturn]] void raise_failure(const char* symbol, NvrtcStatus status);

struct NvrtcApi {
  SharedLibrary library;

  Call<NvrtcStatus(int* major, int* minor)> version{library, "nvrtcVersion"};
  Entry<const char*(NvrtcStatus)> error_name{library, "nvrtcGetErrorString"};
  Call<NvrtcStatus(int*)> architecture_count{library, "nvrtcGetNumSupportedArchs"};
  Call<NvrtcStatus(int*)> architectures{library, "nvrtcGetSupportedArchs"};

  Call<NvrtcStatus(ProgramHandle*, const char* source, const char* name, int header_count,
                   const char* const* headers, const char* const* header_names)>
      create{library, "nvrtcCreateProgram"};
  Call<NvrtcStatus(ProgramHandle*)> destroy{library, "nvrtcDestroyProgram"};
  Call<NvrtcStatus(ProgramHandle, int count, const char* const* options)> compile{
      library, "nvrtcCompileProgram"};

  Call<NvrtcStatus(ProgramHandle, size_t*)> log_size{library, "nvrtcGetProgramLogSize"};
  Call<NvrtcStatus(ProgramHandle, char*)> log{library, "nvrtcGetProgramLog"};
  Call<NvrtcStatus(ProgramHandle, size_t*)> cubin_size{library, "nvrtcGetCUBINSize"};
  Call<NvrtcStatus(ProgramHandle, char*)> cubin{library, "nvrtcGetCUBIN"};
  Call<NvrtcStatus(ProgramHandle, size_t*)> ptx_size{library, "nvrtcGetPTXSize"};
  Call<NvrtcStatus(ProgramHandle, char*)> ptx{library, "nvrtcGetPTX"};
};

/// Compiles for one kind of card.
class Nvrtc {
 public:
  /// `toolkit` is the newest major version of CUDA that can be used, and `architecture` is such as
  /// 90. Raises RuntimeError if there is no NVRTC, or it is too new for the card.
  Nvrtc(int toolkit, int architecture);

  /// Its version, and the options that it is always given.
  const std::string& identity() const { return identity_; }

  struct Output {
    std::string code;  ///< A cubin, or PTX.
    std::string log;
  };

  /// An option replaces the default one of the same name. Raises CompileError, with the log.
  Output compile(const std::string& source, std::span<const std::string> options) const;

 private:
  std::string target_for(int architecture) const;

  NvrtcApi api_;
  std::optional<SharedLibrary> builtins_;
  std::vector<std::string> defaults_;
  std::string identity_;
};

}  // namespace plait::cuda
