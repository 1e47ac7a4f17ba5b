#include "base/thread.h"

#include <chrono>

#include "base/address_space.h"

namespace plait {
namespace {

/// Ample for thread-local storage, and for the stack's guard.
constexpr int64_t margin = 1 << 20;

int64_t default_stack_bytes() {
  pthread_attr_t attributes;
  size_t bytes = 0;
  pthread_attr_init(&attributes);
  pthread_attr_getstacksize(&attributes, &bytes);
  pthread_attr_destroy(&attributes);
  return static_cast<int64_t>(bytes);
}

}  // namespace

bool has_room_for_thread(int64_t heap_bytes) {
  return address_space_left() >= default_stack_bytes() + 2 * margin + heap_bytes;
}

void claim_thread_storage() {
  // The room that there was at its start may have gone before the thread got a CPU.
  while (address_space_left() < margin) std::this_thread::sleep_for(std::chrono::milliseconds(10));

  // Each library's storage is one block. This takes plait's, and the one that a `throw` needs.
  [[maybe_unused]] thread_local volatile int touched = 0;
  touched = std::uncaught_exceptions();
}

}  // namespace plait
