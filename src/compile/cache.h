/// Compiled libraries on disk, which any number of processes share without locks.
///
/// An entry is two files, each written under a private name and then renamed. The library is named
/// after its own digest, so damage shows, and the loader, which goes by names, never takes a new
/// library for one that it has. The record is named after the key. It names the library and the
/// other files that went into it, and is sealed with a digest of all their contents.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "compile/files.h"

namespace plait::compile {

struct CacheUse {
  int64_t libraries = 0;
  int64_t bytes = 0;
};

class Cache {
 public:
  explicit Cache(Path folder) : folder_(std::move(folder)) {}

  /// The key's library, if it is whole and none of its inputs has changed. This counts as a use.
  std::optional<Path> find(const std::string& key) const;

  /// Moves in a library from a workspace in the cache's folder, and returns the bytes added.
  int64_t store(const std::string& key, const Path& library,
                const std::vector<std::string>& inputs) const;

  /// Removes abandoned workspaces, and the least recently used files until `bytes` at most remain.
  void trim(int64_t bytes) const;

  /// Like `trim`, it removes only what has one of the cache's names and belongs to this user.
  void clear() const;

  CacheUse use() const;

 private:
  Path folder_;
};

}  // namespace plait::compile
