/// Makes builds safe against `exit` and `fork` on other threads.
///
/// A build holds the guard except while it waits for a compiler or a slow disk. Fork takes the
/// guard, so the child inherits no half-loaded library. Exit takes it for good, so a build on
/// another thread stops before it can touch anything that is being destroyed.
#pragma once

#include <functional>

namespace plait::compile {

/// Holds the guard. It may be nested.
class Guarded {
 public:
  Guarded();
  Guarded(const Guarded&) = delete;
  Guarded& operator=(const Guarded&) = delete;
  ~Guarded();
};

/// Lets go of the innermost `Guarded` for a while.
class Unguarded {
 public:
  Unguarded();
  Unguarded(const Unguarded&) = delete;
  Unguarded& operator=(const Unguarded&) = delete;
  ~Unguarded();
};

/// Runs an action when it is destroyed or the process exits, whichever comes first, and never in a
/// forked child. It is made and destroyed under the guard.
class Cleanup {
 public:
  explicit Cleanup(std::function<void()> action);
  Cleanup(const Cleanup&) = delete;
  Cleanup& operator=(const Cleanup&) = delete;
  ~Cleanup();

 private:
  std::function<void()> action_;
};

/// Installs the exit handler, once. Statics that were made before this outlive every build.
void prepare_for_exit();

}  // namespace plait::compile
