#include "base/shared_library.h"

#include <dlfcn.h>

#include <filesystem>
#include <utility>

#include "base/error.h"

namespace plait {
namespace {

std::filesystem::path find_own_folder() {
  Dl_info info{};
  if (dladdr(reinterpret_cast<void*>(&find_own_folder), &info) == 0) return {};
  std::error_code ignored;
  return std::filesystem::absolute(info.dli_fname, ignored).parent_path();
}

/// Found at load, because the loader's path may be relative and the working folder may change.
const std::filesystem::path own_folder = find_own_folder();

}  // namespace

SharedLibrary::SharedLibrary(void* handle, std::string name)
    : handle_(handle, dlclose), name_(std::move(name)) {}

SharedLibrary SharedLibrary::open(std::initializer_list<std::string> names) {
  std::string reasons;
  for (const std::string& name : names) {
    if (void* handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL)) return {handle, name};
    reasons += concat(reasons.empty() ? "" : "; ", dlerror());
  }
  throw RuntimeError("cannot load a library: ", reasons);
}

std::string SharedLibrary::beside_plait(const std::string& file_name) {
  return own_folder / file_name;
}

bool SharedLibrary::has(const std::string& symbol) const {
  return dlsym(handle_.get(), symbol.c_str()) != nullptr;
}

void* SharedLibrary::address_of(const std::string& symbol) const {
  if (void* address = dlsym(handle_.get(), symbol.c_str())) return address;
  throw RuntimeError(name_, " has no symbol '", symbol, "'");
}

}  // namespace plait
