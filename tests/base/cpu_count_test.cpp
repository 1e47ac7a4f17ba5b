#include "base/cpu_count.h"

#include <gtest/gtest.h>
#include <sched.h>

#include <thread>

#include "base/error.h"

namespace plait {
namespace {

TEST(CpuCount, PlaitsVariableComesBeforeOpenMps) {
  EXPECT_EQ(requested_thread_count("3", "8"), 3);
  EXPECT_EQ(requested_thread_count(" 3 ", ""), 3);
  EXPECT_EQ(requested_thread_count("", "8"), 8);
  EXPECT_EQ(requested_thread_count("", "4,2"), 4);
  EXPECT_EQ(requested_thread_count("", ""), std::nullopt);
}

TEST(CpuCount, ABadValueIsAnErrorOnlyInPlaitsVariable) {
  for (const char* value : {"0", "-2", "two", "2.5", "2x", "99999999999"}) {
    EXPECT_THROW(requested_thread_count(value, "2"), ValueError) << value;
    EXPECT_EQ(requested_thread_count("", value), std::nullopt) << value;
  }
}

TEST(CpuCount, FollowsAffinity) {
  std::thread([] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    EXPECT_EQ(usable_cpu_count(), 1);
  }).join();
}

}  // namespace
}  // namespace plait
