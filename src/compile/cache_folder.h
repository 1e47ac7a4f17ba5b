/// Where the cache is, and whether code may be loaded from there.
#pragma once

#include <cstdint>
#include <string>

#include "compile/environment.h"
#include "compile/files.h"

namespace plait::compile {

/// PLAIT_CACHE_DIR, else plait in XDG_CACHE_HOME, else ~/.cache/plait, with its links resolved. It
/// is empty if there is no home.
Path cache_folder(const Environment& environment);

/// PLAIT_CACHE_SIZE, in bytes. Raises ValueError if that is not a size.
int64_t cache_limit(const Environment& environment);

/// Makes whatever is missing of the path, for this user alone.
void make_private_folders(const Path& folder);

/// Why the folder can't serve as the cache, or nothing if it can. One that doesn't exist yet is
/// judged by the folders above it.
std::string objection_to(const Path& folder);

}  // namespace plait::compile
