#include "compile/modules.h"

#include <map>
#include <mutex>
#include <utility>

#include "base/error.h"
#include "compile/build.h"
#include "compile/files.h"
#include "ffi/locking.h"

namespace plait::compile {
namespace {

struct Modules {
  std::recursive_mutex mutex;  ///< One module may load another as it starts.
  std::map<const PlaitModule*, SharedLibrary> libraries;
  std::map<const PlaitModule*, ffi::Map> exports;
};

Modules& modules() {
  static auto* const instance = new Modules;
  return *instance;
}

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  throw ffi::Error("ImportError", concat(parts...), {});
}

const PlaitModule& module_in(const SharedLibrary& library, const std::string& symbol) {
  const auto& module = *static_cast<const PlaitModule*>(library.address_of(symbol));
  if (module.version.major != PLAIT_ABI_MAJOR || module.version.minor > PLAIT_ABI_MINOR) {
    refuse(library.name(), " was built for version ", module.version.major, ".",
           module.version.minor, " of plait's ABI, but this is version ", PLAIT_ABI_MAJOR, ".",
           PLAIT_ABI_MINOR);
  }
  return module;
}

SharedLibrary open_module(const std::string& path) {
  try {
    // The loader would look for a bare name only in the system's folders.
    const bool is_here = path.find('/') == std::string::npos && status_of(path);
    return load_library(is_here ? std::filesystem::absolute(path).native() : path);
  } catch (const Error& error) {
    refuse(error.what());
  }
}

/// The caller holds the mutex.
const ffi::Map& initialize_once(const PlaitModule& module) {
  if (!modules().exports.contains(&module)) {
    modules().exports.emplace(&module, ffi::Any::result_of(module.initialize).as<ffi::Map>());
  }
  return modules().exports.at(&module);
}

}  // namespace

std::vector<ffi::Map> exports_of(SharedLibrary library, const std::vector<std::string>& symbols) {
  std::vector<const PlaitModule*> found;
  for (const std::string& symbol : symbols) {
    if (library.has(symbol)) found.push_back(&module_in(library, symbol));
  }
  if (found.empty()) return {};

  std::vector<ffi::Map> exports;
  // A module that is starting may need the engine lock, so no one may hold that while waiting here.
  ffi::run_without_lock([&] {
    const std::scoped_lock lock(modules().mutex);
    // Even one that fails to start may have registered something.
    modules().libraries.try_emplace(found.front(), std::move(library));
    for (const PlaitModule* module : found) exports.push_back(initialize_once(*module));
  });
  return exports;
}

extern "C" PlaitError* plait_load_module(const char* path, PlaitValue* result) {
  return ffi::capture_error([&] {
    std::vector<ffi::Map> exports;
    ffi::run_without_lock([&] { exports = exports_of(open_module(path), {"plait_module"}); });
    if (exports.empty()) refuse(path, " is not a plait module: it doesn't export 'plait_module'");
    *result = ffi::Any(exports.front()).detach();
  });
}

}  // namespace plait::compile
