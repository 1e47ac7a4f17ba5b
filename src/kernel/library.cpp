#include "kernel/library.h"

#include <dlfcn.h>

#include <utility>

#include "base/host.h"

namespace plait::kernel {
namespace {

/// OpenMP's idle threads run the runtime's code, so that must outlast the library that loaded it.
void keep_openmp_loaded(const SharedLibrary& code) {
  const std::string symbol = "omp_get_max_threads";
  Dl_info runtime{};
  if (code.has(symbol) && dladdr(code.address_of(symbol), &runtime) != 0) {
    dlopen(runtime.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  }
}

}  // namespace

Library::Library(Device& device, compile::Recipe recipe)
    : device_(device), source_(std::move(recipe)) {
  compile::Build build = source_->build();
  if (!build.command.empty()) log_ = concat(build.command, "\n", build.messages);
  adopt(std::move(build.library));
}

Library::Library(Device& device, const std::string& path) : device_(device) {
  std::optional<SharedLibrary> code;
  run_unlocked([&] { code = compile::load_library(path); });
  adopt(*std::move(code));
}

void Library::adopt(SharedLibrary code) {
  keep_openmp_loaded(code);
  code_ = std::make_shared<const SharedLibrary>(std::move(code));
}

Finding Library::find(const std::string& name) const {
  const std::shared_ptr<const SharedLibrary> code = code_for(name);
  if (source_) return source_->find(*code, name);
  if (!code->has(name)) throw ValueError(code->name(), " has no function '", name, "'");
  return {code->address_of(name), std::nullopt};
}

std::shared_ptr<const SharedLibrary> Library::code_for(std::string_view function) const {
  if (!code_) throw RuntimeError(function, ": its library has been unloaded");
  return code_;
}

void Library::unload() {
  code_.reset();
  calls_.synchronize();
}

}  // namespace plait::kernel
