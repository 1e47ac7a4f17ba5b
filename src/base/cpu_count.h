/// How many threads the process should compute with.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace plait {

/// The CPUs that this thread may run on, or fewer if a container's quota can't keep them all busy.
/// `root` is as for `cgroup_cpu_quota`.
int usable_cpu_count(const std::string& root = "/");

/// What the values of `PLAIT_NUM_THREADS` and `OMP_NUM_THREADS` ask for; empty stands for unset.
/// A bad value of the first raises ValueError. The second is not ours to judge, so one is ignored.
std::optional<int> requested_thread_count(std::string_view plait_value, std::string_view omp_value);

/// What the environment asks for, or else `usable_cpu_count()`.
int default_thread_count();

}  // namespace plait
