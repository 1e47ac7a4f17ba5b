/// Loads modules of packed functions. They are never unloaded: their code may be behind any
/// function, object or type in the process.
#pragma once

#include <plait/ffi/containers.h>

#include <string>
#include <vector>

#include "base/shared_library.h"

namespace plait::compile {

/// The maps of the modules that `library` exports under any of `symbols`. Each is initialised the
/// first time. Throws an ImportError for one that needs another version of the ABI.
std::vector<ffi::Map> exports_of(SharedLibrary library, const std::vector<std::string>& symbols);

}  // namespace plait::compile
