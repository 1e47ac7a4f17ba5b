/// Carries numbers, in order, from streams' workers to one thread of the host's. That is how the
/// host hears that work has finished, with no worker waiting for it. It is thread-safe, and empty
/// in a forked child.
#pragma once

#include <cstdint>
#include <vector>

namespace plait::mailbox {

void post(int64_t number);

/// Waits until there are numbers, and takes them all. The caller must not hold the engine lock.
std::vector<int64_t> collect();

}  // namespace plait::mailbox
