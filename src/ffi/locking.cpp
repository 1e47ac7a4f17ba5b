#include "ffi/locking.h"

#include "base/error.h"
#include "base/host.h"

namespace plait::ffi {

void run_with_lock(FunctionRef<void()> work) {
  if (!with_engine_lock(work)) throw RuntimeError("plait cannot be used while Python shuts down");
}

void run_without_lock(FunctionRef<void()> work) {
  if (!host().holds_lock()) return work();
  struct Relock {
    void* token;
    ~Relock() { host().relock(token); }
  };
  const Relock relock{host().unlock()};
  work();
}

}  // namespace plait::ffi
