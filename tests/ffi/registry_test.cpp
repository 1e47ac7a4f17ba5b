#include <algorithm>

#include "ffi/ffi_testing.h"

namespace plait::ffi {
namespace {

TEST(Registry, AFunctionIsFoundAndListedByItsName) {
  register_function("test.negate", [](int x) { return -x; });
  EXPECT_EQ(get_function("test.negate")(3).as<int>(), -3);
  const std::vector<std::string> names = list_functions();
  EXPECT_TRUE(std::is_sorted(names.begin(), names.end()));
  EXPECT_EQ(std::count(names.begin(), names.end(), "test.negate"), 1);
  EXPECT_FALSE(find_function("test.absent"));
  EXPECT_THROW(get_function("test.absent"), ValueError);
}

TEST(Registry, ANameIsTakenOverOnlyOnPurpose) {
  register_function("test.version", [] { return 1; });
  const Function first = get_function("test.version");
  const Function second([] { return 2; });
  EXPECT_THROW(register_function("test.version", second), ValueError);
  register_function("test.version", second, true);
  EXPECT_TRUE(get_function("test.version").same_as(second));
  EXPECT_EQ(first().as<int>(), 1);
}

TEST(Registry, AReplacedFunctionMayUseItAsItDies) {
  struct Farewell : Derive<Farewell, "test.Farewell"> {
    ~Farewell() {
      register_function("test.farewell", [] {});
    }
  };
  register_function("test.mortal", [held = make_object<Farewell>()] {});
  register_function("test.mortal", Function([] {}), true);
  EXPECT_TRUE(find_function("test.farewell"));
}

}  // namespace
}  // namespace plait::ffi
