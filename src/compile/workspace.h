/// The private folder in which one compilation happens.
#pragma once

#include <chrono>

#include "compile/files.h"
#include "compile/guard.h"

namespace plait::compile {

/// It goes, with all that it holds, when it is destroyed or the process exits. It is made and
/// destroyed under the guard.
class Workspace {
 public:
  explicit Workspace(const Path& parent);

  const Path& path() const { return path_; }

 private:
  Path path_;
  Cleanup removal_;
};

/// No compilation takes this long, so a workspace of this age was left by a process that was
/// killed.
inline constexpr std::chrono::hours abandoned_age{1};

/// Removes this user's workspaces in `parent` that have not changed for `age`.
void remove_workspaces(const Path& parent, std::chrono::seconds age);

}  // namespace plait::compile
