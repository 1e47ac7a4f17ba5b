#include "backend/cuda/nvrtc.h"

#include <algorithm>
#include <filesystem>
#include <memory>

#include "backend/cuda/toolkit.h"
#include "compile/compiler.h"

namespace plait::cuda {
namespace {

constexpr ToolkitPart nvrtc_part{"nvrtc", "cuda_nvrtc", "11.2"};

/// The same for an option's long and short spellings, and whatever its value.
std::string_view name_of(std::string_view option) {
  option.remove_prefix(std::min(option.find_first_not_of('-'), option.size()));
  const std::string_view name = option.substr(0, option.find_first_of("= "));
  if (name == "gpu-architecture") return "arch";
  return name == "device-as-default-execution-space" ? "default-device" : name;
}

std::string read(ProgramHandle program, const Call<NvrtcStatus(ProgramHandle, size_t*)>& get_size,
                 const Call<NvrtcStatus(ProgramHandle, char*)>& get) {
  size_t size = 0;
  get_size(program, &size);
  std::string contents(size, '\0');
  if (size > 0) get(program, contents.data());
  return contents;
}

}  // namespace

void raise_failure(const char* symbol, NvrtcStatus status) {
  if (status == NvrtcStatus::out_of_memory) throw MemoryError(symbol, " ran out of memory");
  throw RuntimeError(symbol, " failed with nvrtcResult ", static_cast<int>(status));
}

Nvrtc::Nvrtc(int toolkit, int architecture) : api_{open_part(nvrtc_part, toolkit)} {
  int major = 0;
  int minor = 0;
  api_.version(&major, &minor);

  // NVRTC opens this by its bare name, which finds a copy beside NVRTC only if that is loaded.
  const std::filesystem::path folder = folder_of(api_.library, "nvrtcVersion");
  const std::filesystem::path builtins =
      folder / concat("libnvrtc-builtins.so.", major, ".", minor);
  std::error_code ignored;
  if (exists(builtins, ignored)) builtins_ = SharedLibrary::open({builtins});

  // Division and square roots are exact, and subnormals are kept, unless an option says otherwise.
  // Functions that were written for the CPU have no `__device__`.
  defaults_ = {"-arch=" + target_for(architecture), "-std=c++17", "-fmad=false", "-default-device"};

  // Users' kernels may want such as cuda_fp16.h. Generated ones include nothing.
  // Before CUDA 13, pip put them in a package of their own.
  for (const char* place : {"../include", "../../cuda_runtime/include"}) {
    const std::filesystem::path headers = (folder / place).lexically_normal();
    if (exists(headers / "cuda_fp16.h", ignored)) defaults_.push_back("-I" + headers.string());
  }

  identity_ = concat("NVRTC ", major, ".", minor);
  for (const std::string& option : defaults_) identity_ += " " + option;
}

/// Machine code needs no work of the driver's, and suits a driver of an older minor version. For a
/// card that is newer than NVRTC, the driver has to compile PTX.
std::string Nvrtc::target_for(int architecture) const {
  int count = 0;
  api_.architecture_count(&count);
  std::vector<int> known(count);
  api_.architectures(known.data());
  std::erase_if(known, [&](int other) { return other > architecture; });
  if (known.empty()) {
    throw RuntimeError(api_.library.name(), " is too new to compile for sm_", architecture);
  }
  const int nearest = std::ranges::max(known);
  return concat(nearest == architecture ? "sm_" : "compute_", nearest);
}

Nvrtc::Output Nvrtc::compile(const std::string& source,
                             std::span<const std::string> options) const {
  ProgramHandle program = nullptr;
  api_.create(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr);
  const auto destroy = [this](ProgramHandle* handle) { api_.destroy.unchecked(handle); };
  const std::unique_ptr<ProgramHandle, decltype(destroy)> owner(&program, destroy);

  std::vector<const char*> words;
  for (const std::string& option : options) words.push_back(option.c_str());
  for (const std::string& option : defaults_) {
    if (std::ranges::count(options, name_of(option), name_of) == 0) words.push_back(option.c_str());
  }
  const NvrtcStatus status =
      api_.compile.unchecked(program, static_cast<int>(words.size()), words.data());

  Output output{.code = {}, .log = read(program, api_.log_size, api_.log)};
  std::erase(output.log, '\0');
  if (status != NvrtcStatus::success) {
    throw compile::CompileError("NVRTC failed with ", api_.error_name(status), ":\n", output.log);
  }
  output.code = read(program, api_.cubin_size, api_.cubin);
  if (output.code.empty()) output.code = read(program, api_.ptx_size, api_.ptx);
  return output;
}

}  // namespace plait::cuda
