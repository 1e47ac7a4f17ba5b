/// Reference counts, and the end of an object's life.
#include <plait/ffi/any.h>

#include <utility>

namespace plait::ffi {
namespace {

/// Destructors that release further objects nest this deep. Those objects then wait their turn.
constexpr int deepest_nesting = 64;

struct Destruction {
  int depth = 0;
  PlaitObject* waiting = nullptr;  ///< A list, linked through the counts, which are free by now.
};

thread_local Destruction destruction;

}  // namespace

extern "C" {

PlaitVersion plait_abi_version() { return {PLAIT_ABI_MAJOR, PLAIT_ABI_MINOR}; }

void plait_retain(PlaitObject* object) { Object::from_header(object)->retain(); }

void plait_release(PlaitObject* object) {
  if (object != nullptr) Object::from_header(object)->release();
}

void plait_destroy(PlaitObject* object) {
  Destruction& state = destruction;
  if (state.depth == deepest_nesting) {
    object->references = reinterpret_cast<intptr_t>(std::exchange(state.waiting, object));
    return;
  }
  ++state.depth;
  object->destroy(object);
  while (state.depth == 1 && state.waiting != nullptr) {
    PlaitObject* const next = state.waiting;
    state.waiting = reinterpret_cast<PlaitObject*>(std::exchange(next->references, 0));
    next->destroy(next);
  }
  --state.depth;
}

void plait_value_release(PlaitValue* value) { Any::adopt(std::exchange(*value, {})); }

}  // extern "C"
}  // namespace plait::ffi
