#include "base/cgroup.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "base/cpu_count.h"

namespace plait {
namespace {

class Cgroup : public testing::Test {
 protected:
  ~Cgroup() override { std::filesystem::remove_all(root); }

  void write(const std::string& path, const std::string& text) const {
    std::filesystem::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text << '\n';
  }

  const std::filesystem::path root = testing::TempDir() + "cgroup" + std::to_string(getpid());
};

TEST_F(Cgroup, ThereIsNoLimitWithoutFiles) {
  EXPECT_EQ(cgroup_cpu_quota(root), std::nullopt);
  EXPECT_EQ(cgroup_memory_limit(root), std::nullopt);
}

TEST_F(Cgroup, Version2TakesTheTightestLimitAbove) {
  write("proc/self/cgroup", "0::/pod/box/job");
  write("sys/fs/cgroup/pod/box/job/cpu.max", "max 100000");
  write("sys/fs/cgroup/pod/box/job/memory.max", "max");
  EXPECT_EQ(cgroup_cpu_quota(root), std::nullopt);
  EXPECT_EQ(cgroup_memory_limit(root), std::nullopt);

  write("sys/fs/cgroup/pod/box/cpu.max", "400000 100000");
  write("sys/fs/cgroup/pod/cpu.max", "125000 50000");
  write("sys/fs/cgroup/pod/box/memory.max", "1000000");
  EXPECT_EQ(cgroup_cpu_quota(root), 2.5);
  EXPECT_EQ(cgroup_memory_limit(root), 1e6);
}

TEST_F(Cgroup, Version1FindsAGroupThatIsMountedAsTheTop) {
  write("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/1f\n3:memory:/docker/1f");
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1");
  write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000");
  write("sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "1000");
  write("sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "100000");
  EXPECT_EQ(cgroup_cpu_quota(root), std::nullopt);

  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "4096");
  EXPECT_EQ(cgroup_cpu_quota(root), 0.5);
  EXPECT_EQ(cgroup_memory_limit(root), 4096);
}

TEST_F(Cgroup, ThePoolFitsAQuotaAndIsNotEnlargedByOne) {
  const int unlimited = usable_cpu_count(root);
  write("proc/self/cgroup", "0::/");
  write("sys/fs/cgroup/cpu.max", "30000 100000");
  EXPECT_EQ(usable_cpu_count(root), 1);
  write("sys/fs/cgroup/cpu.max", "150000 100000");
  EXPECT_EQ(usable_cpu_count(root), std::min(unlimited, 2));
  write("sys/fs/cgroup/cpu.max", "9000000000 100000");
  EXPECT_EQ(usable_cpu_count(root), unlimited);
}

}  // namespace
}  // namespace plait
