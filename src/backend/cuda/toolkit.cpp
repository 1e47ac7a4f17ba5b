#include "backend/cuda/toolkit.h"

#include <dlfcn.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "base/error.h"

namespace plait::cuda {
namespace {

using Path = std::filesystem::path;

constexpr int oldest_toolkit = 11;

std::string file_name(const ToolkitPart& part, int major) {
  const std::string version = major == 11 ? std::string(part.version_for_11) : describe(major);
  return concat("lib", part.name, ".so.", version);
}

bool is_loaded(const std::string& name) {
  void* handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (handle != nullptr) dlclose(handle);
  return handle != nullptr;
}

/// A process has one library of each name. So pip's come first, since PyTorch and JAX need those.
/// The empty path stands for the system's folders.
std::vector<Path> folders_for(const ToolkitPart& part, int major) {
  const Path pip = Path(SharedLibrary::beside_plait("../../nvidia")).lexically_normal();
  const Path package = major >= 13 ? Path(concat("cu", major)) : Path(part.pip_folder);
  std::vector<Path> folders = {pip / package / "lib", Path()};
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) {
    const char* root = std::getenv(variable);
    if (root == nullptr || *root == '\0') continue;
    folders.insert(folders.end(), {Path(root) / "lib64", Path(root) / "lib"});
  }
  folders.emplace_back("/usr/local/cuda/lib64");
  return folders;
}

}  // namespace

SharedLibrary open_part(const ToolkitPart& part, int newest) {
  std::string tried;
  for (int major = newest; major >= oldest_toolkit; --major) {
    const std::string name = file_name(part, major);
    if (is_loaded(name)) return SharedLibrary::open({name});
    for (const Path& folder : folders_for(part, major)) {
      const Path path = folder / name;
      try {
        return SharedLibrary::open({path});
      } catch (const RuntimeError& error) {
        std::error_code ignored;
        tried +=
            concat("\n  ", std::filesystem::exists(path, ignored) ? error.what() : path.c_str(),
                   folder.empty() ? " in the system's folders" : "");
      }
    }
  }
  throw RuntimeError("cannot load lib", part.name, ". Install the CUDA toolkit, in version ",
                     newest, " or older, or set CUDA_HOME. These were looked for:", tried);
}

Path folder_of(const SharedLibrary& library, const char* symbol) {
  Dl_info info{};
  if (dladdr(library.address_of(symbol), &info) == 0) return {};
  return Path(info.dli_fname).parent_path();
}

}  // namespace plait::cuda
