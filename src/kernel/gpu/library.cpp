#include "kernel/gpu/library.h"

#include <utility>

#include "base/error.h"
#include "kernel/gpu/standard_headers.h"

namespace plait::kernel {

GpuLibrary::GpuLibrary(gpu::Gpu& gpu, std::string_view code, std::vector<std::string> options)
    : gpu_(gpu) {
  const GpuSource& source = source_.emplace(
      GpuSource{with_standard_names(code, gpu.traits().dialect), std::move(options)});
  program_ = gpu.compile(source.text, source.options);
  if (program_->came_from_cache()) return;
  log_ = concat("compiling for ", gpu.name(), " (", gpu.product_name(), ")");
  for (const std::string& option : source.options) log_ += concat(" ", option);
  log_ += concat("\n", program_->log());
}

GpuLibrary::GpuLibrary(gpu::Gpu& gpu, const std::string& binary)
    : gpu_(gpu), program_(gpu.load(binary)) {}

GpuFinding GpuLibrary::find(const std::string& name) const {
  return find_kernel(gpu_, *program_for(name), source_, name);
}

std::shared_ptr<gpu::Program> GpuLibrary::program_for(std::string_view function) const {
  if (!program_) throw RuntimeError(function, ": its library has been unloaded");
  return program_;
}

void GpuLibrary::unload() {
  program_.reset();
  calls_.synchronize();
}

}  // namespace plait::kernel
