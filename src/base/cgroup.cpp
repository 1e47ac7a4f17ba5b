#include "base/cgroup.h"

#include <cstdint>
#include <fstream>

#include "base/function_ref.h"

namespace plait {
namespace {

using Limit = std::optional<double>;
using ReadLimit = FunctionRef<Limit(const std::string& folder)>;

/// No limit is spelt "max" or -1.
Limit next_limit(std::istream& file) {
  int64_t number = 0;
  if (file >> number && number > 0) return static_cast<double>(number);
  return std::nullopt;
}

Limit limit_in(const std::string& path) {
  std::ifstream file(path);
  return next_limit(file);
}

Limit tighter(Limit a, Limit b) { return a && (!b || *a < *b) ? a : b; }

/// Inside a container the group itself is often what is mounted, and then only the top folder
/// exists.
Limit tightest_above(const std::string& mount, std::string group, ReadLimit read) {
  Limit limit = read(mount);
  for (; group.starts_with('/'); group.resize(group.rfind('/'))) {
    limit = tighter(limit, read(mount + group));
  }
  return limit;
}

Limit find_limit(const std::string& root, const std::string& controller, ReadLimit read_version_1,
                 ReadLimit read_version_2) {
  const std::string mount = root + "/sys/fs/cgroup/";
  std::ifstream groups(root + "/proc/self/cgroup");
  Limit limit;
  std::string id;
  std::string controllers;
  std::string group;
  while (getline(groups, id, ':') && getline(groups, controllers, ':') && getline(groups, group)) {
    if (controllers.empty()) {
      limit = tighter(limit, tightest_above(mount, group, read_version_2));
    } else if ((',' + controllers + ',').find(',' + controller + ',') != std::string::npos) {
      limit = tighter(limit, tightest_above(mount + controller, group, read_version_1));
    }
  }
  return limit;
}

Limit ratio(Limit quota, Limit period) {
  return quota && period ? Limit(*quota / *period) : Limit();
}

}  // namespace

std::optional<double> cgroup_cpu_quota(const std::string& root) {
  const auto version_1 = [](const std::string& folder) {
    return ratio(limit_in(folder + "/cpu.cfs_quota_us"), limit_in(folder + "/cpu.cfs_period_us"));
  };
  const auto version_2 = [](const std::string& folder) {
    std::ifstream file(folder + "/cpu.max");
    const Limit quota = next_limit(file);
    return ratio(quota, next_limit(file));
  };
  return find_limit(root, "cpu", version_1, version_2);
}

std::optional<double> cgroup_memory_limit(const std::string& root) {
  return find_limit(
      root, "memory",
      [](const std::string& folder) { return limit_in(folder + "/memory.limit_in_bytes"); },
      [](const std::string& folder) { return limit_in(folder + "/memory.max"); });
}

}  // namespace plait
