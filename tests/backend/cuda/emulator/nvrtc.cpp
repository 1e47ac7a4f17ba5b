/// The real NVRTC, at the path REAL_NVRTC, with two changes. It gives PTX in place of the machine
/// code that it has made, since that is what the emulator runs. And it also compiles each program
/// for the architecture in EMULATED_SECOND_ARCHITECTURE, if that is set.

#include <dlfcn.h>
#include <nvrtc.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "card.h"

namespace {

template <class Function>
Function* find_real(const char* name) {
  static void* const library = dlopen(REAL_NVRTC, RTLD_LAZY);
  emulator::require(library != nullptr, "cannot load " REAL_NVRTC);
  return reinterpret_cast<Function*>(dlsym(library, name));
}

#define REAL(function) find_real<decltype(function)>(#function)

/// A program is compiled on the thread that created it.
thread_local std::string last_source;

void compile_too(const std::string& architecture, std::vector<const char*> options) {
  const std::string target = "-arch=sm_" + architecture;
  for (const char*& option : options) {
    if (std::string_view(option).starts_with("-arch=")) option = target.c_str();
  }
  nvrtcProgram program = nullptr;
  REAL(nvrtcCreateProgram)(&program, last_source.c_str(), "second.cu", 0, nullptr, nullptr);
  emulator::require(REAL(nvrtcCompileProgram)(program, options.size(), options.data()) == 0,
                    "this does not compile with " + target + ":\n" + last_source);
  REAL(nvrtcDestroyProgram)(&program);
}

}  // namespace

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* name,
                               int count, const char* const* headers, const char* const* names) {
  last_source = source;
  return REAL(nvrtcCreateProgram)(program, source, name, count, headers, names);
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char* const* options) {
  const nvrtcResult status = REAL(nvrtcCompileProgram)(program, count, options);
  const char* second = std::getenv("EMULATED_SECOND_ARCHITECTURE");
  if (status == NVRTC_SUCCESS && second != nullptr) compile_too(second, {options, options + count});
  return status;
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t* size) {
  const nvrtcResult status = REAL(nvrtcGetCUBINSize)(program, size);
  return status == NVRTC_SUCCESS && *size > 0 ? nvrtcGetPTXSize(program, size) : status;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* code) { return nvrtcGetPTX(program, code); }

#define FORWARD(function, parameters, arguments) \
  auto function parameters->decltype(function arguments) { return REAL(function) arguments; }

FORWARD(nvrtcVersion, (int* major, int* minor), (major, minor))
FORWARD(nvrtcGetErrorString, (nvrtcResult status), (status))
FORWARD(nvrtcGetNumSupportedArchs, (int* count), (count))
FORWARD(nvrtcGetSupportedArchs, (int* architectures), (architectures))
FORWARD(nvrtcDestroyProgram, (nvrtcProgram * program), (program))
FORWARD(nvrtcGetProgramLogSize, (nvrtcProgram program, size_t* size), (program, size))
FORWARD(nvrtcGetProgramLog, (nvrtcProgram program, char* log), (program, log))
FORWARD(nvrtcGetPTXSize, (nvrtcProgram program, size_t* size), (program, size))
FORWARD(nvrtcGetPTX, (nvrtcProgram program, char* code), (program, code))
