/// The limits that a container puts on this process, from Linux's control groups, version 1 or 2.
/// Each is the tightest of its group's and of the groups above, and is empty if none has one.
#pragma once

#include <optional>
#include <string>

namespace plait {

/// The CPU time allowed, in CPUs. `root` is the folder that holds `proc` and `sys`.
std::optional<double> cgroup_cpu_quota(const std::string& root = "/");

/// The memory allowed, in bytes.
std::optional<double> cgroup_memory_limit(const std::string& root = "/");

}  // namespace plait
