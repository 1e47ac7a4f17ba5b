#include <array>
#include <limits>
#include <map>
#include <tuple>
#include <vector>

#include "ffi/ffi_testing.h"

namespace plait::ffi {
namespace {

template <class T>
void expect_round_trip(const T& value) {
  EXPECT_TRUE(Any(value).as<T>() == value) << Convert<T>::name();
}

TEST(Any, EveryKindOfValueComesBackAsItWent) {
  int place = 0;
  expect_round_trip(true);
  expect_round_trip(std::numeric_limits<int64_t>::min());
  expect_round_trip(std::numeric_limits<uint64_t>::max());
  expect_round_trip(0.1);
  expect_round_trip(static_cast<void*>(&place));
  expect_round_trip(DType("int8x4"));
  expect_round_trip(Device("opencl:2"));
  expect_round_trip(std::string("a\0b", 3));
  expect_round_trip(std::optional<int>());
  expect_round_trip(std::vector<std::vector<double>>{{1, 2}, {}});
  expect_round_trip(std::map<std::string, int>{{"a", 1}, {"b", 2}});
  expect_round_trip(std::tuple(1, std::string("two"), 3.0));
  expect_round_trip(std::array{1, 2});
  expect_round_trip(make_object<Dog>());
  EXPECT_EQ(Any(Bytes{"\xff"}).as<Bytes>().data, "\xff");
}

TEST(Any, AViewBorrowsTextAndAnAnyKeepsItsOwn) {
  std::string text = "before";
  const AnyView view = text;
  const Any copy = view;
  text[0] = 'B';
  EXPECT_EQ(view.as<std::string_view>().data(), text.data());
  EXPECT_EQ(copy.as<std::string>(), "before");
}

TEST(Any, IntegersAreNeverNarrowed) {
  EXPECT_EQ(Any(127).as<int8_t>(), 127);
  EXPECT_EQ(failure_of([] { Any(128).as<int8_t>(); }),
            "OverflowError: expected int8, but got int 128, which is out of range");
  EXPECT_THROW(Any(-1).as<uint64_t>(), OverflowError);
  EXPECT_THROW(Any(uint64_t{1} << 63).as<int64_t>(), OverflowError);
  EXPECT_FALSE(Any(std::vector{1, 256}).try_as<std::vector<uint8_t>>());
}

TEST(Any, OnlyAnIntStandsForAnotherKindOfNumber) {
  EXPECT_EQ(Any(3).as<double>(), 3.0);
  EXPECT_THROW(Any(3.0).as<int>(), TypeError);
  EXPECT_THROW(Any(true).as<int>(), TypeError);
  EXPECT_THROW(Any(1).as<bool>(), TypeError);
  EXPECT_THROW(Any(Bytes{"a"}).as<std::string>(), TypeError);
  EXPECT_THROW(Any().as<Ref<Dog>>(), TypeError);
}

TEST(Any, ADescriptionShowsShortValues) {
  EXPECT_EQ(Any(List{1, "a", List{nullptr, List{2}}, make_object<Dog>()}).description(),
            "list of (int 1, str 'a', list of (None, list), test.Dog)");
  EXPECT_EQ(Any(std::string(100, 'x')).description(), "str");
}

TEST(Names, DTypesAndDevicesAreNamedAsInDLPack) {
  EXPECT_TRUE(DType("float32") == DType(PlaitDLDataType{2, 32, 1}));
  EXPECT_TRUE(DType("int8x4") == DType(PlaitDLDataType{0, 8, 4}));
  EXPECT_TRUE(DType("bool") == DType(PlaitDLDataType{6, 8, 1}));
  EXPECT_TRUE(Device("cuda:1") == Device(PlaitDLDevice{2, 1}));
  for (const char* name : {"bool", "boolx8", "uint16", "bfloat16", "complex128", "float8_e4m3fn"}) {
    EXPECT_EQ(DType(name).name(), name);
  }
  for (const char* name : {"cpu", "cuda:0", "cuda_host:0"}) EXPECT_EQ(Device(name).name(), name);
  for (const char* name : {"", "float", "int0", "int256", "int8x", "int8x0", "int8x65536", "bool8",
                           "int-8", "float32 "}) {
    EXPECT_THROW(DType{name}, ValueError) << name;
  }
  for (const char* name : {"", "gpu", "cuda:", "cuda:-1", "cuda0"}) {
    EXPECT_THROW(Device{name}, ValueError) << name;
  }
}

TEST(Map, KeysKeepTheirOrderAndTheLastValueWins) {
  const Any stone = make_object<Stone>();
  const std::vector<Any> keys{"z", 1, stone, List{1, "a"}, "z", Bytes{"z"}};
  const Map map(keys, std::vector<Any>{0, 1, 2, 3, 4, 5});
  ASSERT_EQ(map.size(), 5);
  EXPECT_EQ(map.keys()[0].as<std::string>(), "z");
  EXPECT_EQ(map.at("z").as<int>(), 4);
  EXPECT_EQ(map.at(stone).as<int>(), 2);
  EXPECT_EQ(map.at(List{1, "a"}).as<int>(), 3);
  EXPECT_EQ(map.find(make_object<Stone>()), nullptr);
  EXPECT_THROW(map.at("y"), KeyError);
  EXPECT_THROW(List{1}[1], IndexError);
}

}  // namespace
}  // namespace plait::ffi
