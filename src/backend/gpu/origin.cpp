#include "backend/gpu/origin.h"

#include <pthread.h>

namespace plait::gpu {
namespace {

/// Changed only in a new child, which has one thread.
int forks = 0;

[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] { ++forks; });

}  // namespace

int Origin::forks_so_far() { return forks; }

}  // namespace plait::gpu
