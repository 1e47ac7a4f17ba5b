#include "ffi/registry.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <memory>
#include <thread>

namespace plait {
namespace {

TEST(Registry, FindsAndListsWhatWasRegistered) {
  register_function(Function("test.negate", [](int x) { return -x; }), true);
  EXPECT_EQ(get_function("test.negate")(4).as<int>(), -4);
  const std::vector<std::string> names = list_functions();
  EXPECT_EQ(std::count(names.begin(), names.end(), "test.negate"), 1);
  EXPECT_TRUE(std::is_sorted(names.begin(), names.end()));
  EXPECT_FALSE(find_function("test.absent"));
  EXPECT_THROW(get_function("test.absent"), ValueError);
}

TEST(Registry, ANameIsReplacedOnlyOnRequest) {
  register_function(Function("test.version", [] { return 1; }), true);
  const Function second("test.version", [] { return 2; });
  EXPECT_THROW(register_function(second), ValueError);
  EXPECT_EQ(get_function("test.version")().as<int>(), 1);
  register_function(second, true);
  EXPECT_EQ(get_function("test.version")().as<int>(), 2);
}

TEST(Registry, AReplacedFunctionMayUseTheRegistryAsItDies) {
  bool found = false;
  const auto look = [&](void*) { found = find_function("test.dying").has_value(); };
  register_function(Function("test.dying", [guard = std::shared_ptr<void>(nullptr, look)] {}),
                    true);
  register_function(Function("test.dying", [] {}), true);
  EXPECT_TRUE(found);
}

TEST(Registry, ThreadsMayRegisterAndCallAtOnce) {
  std::array<std::thread, 3> threads;
  for (std::thread& thread : threads) {
    thread = std::thread([] {
      for (int i = 0; i < 1000; ++i) {
        register_function(Function("test.contended", [](int x) { return x + 1; }), true);
        EXPECT_EQ(get_function("test.contended")(i).as<int>(), i + 1);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

}  // namespace
}  // namespace plait
