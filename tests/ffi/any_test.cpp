#include "ffi/any.h"

#include <gtest/gtest.h>

#include <array>
#include <thread>

#include "base/shape.h"

namespace plait {
namespace {

struct Animal : Object {
  static const ObjectType type;
  explicit Animal(int& deaths, const ObjectType& actual = type) : Object(actual), deaths(deaths) {}
  ~Animal() override { ++deaths; }
  int& deaths;
};

struct Cat : Animal {
  static const ObjectType type;
  explicit Cat(int& deaths) : Animal(deaths, type) {}
};

const ObjectType Animal::type{"test.Animal", &Object::type};
const ObjectType Cat::type{"test.Cat", &Animal::type};

TEST(Any, ValuesComeBackAsTheyWent) {
  EXPECT_TRUE(Any().is_none());
  EXPECT_EQ(Any(true).as<bool>(), true);
  EXPECT_EQ(Any(INT64_MIN).as<int64_t>(), INT64_MIN);
  EXPECT_EQ(Any(0.1).as<double>(), 0.1);
  EXPECT_EQ(Any(DType::int8).as<DType>(), DType::int8);
  EXPECT_EQ(Any("text").as<std::string>(), "text");
  EXPECT_EQ(Any(Dims{2, 3}).as<Dims>(), (Dims{2, 3}));
  EXPECT_EQ(Any(std::vector<Any>{1, "two"}).as<std::vector<Any>>()[1].as<std::string>(), "two");
  EXPECT_EQ(Any(std::optional(3)).as<std::optional<int>>(), 3);
  EXPECT_EQ(Any(std::optional<int>()).as<std::optional<int>>(), std::nullopt);
}

TEST(Any, TheTagFollowsTheValue) {
  EXPECT_EQ(Any(true).tag(), Any::Tag::boolean);
  EXPECT_EQ(Any(std::string("a")).tag(), Any::Tag::string);
  EXPECT_EQ(Any(Any("a").as<Ref<Object>>()).tag(), Any::Tag::string);
  EXPECT_EQ(Any(Dims{}).tag(), Any::Tag::list);
  EXPECT_EQ(Any(Ref<Cat>()).tag(), Any::Tag::none);
}

TEST(Any, IntegersAreNeverNarrowed) {
  EXPECT_EQ(Any(127).as<int8_t>(), 127);
  EXPECT_THROW(Any(128).as<int8_t>(), TypeError);
  EXPECT_THROW(Any(-1).as<uint64_t>(), TypeError);
  EXPECT_THROW(Any(1.0).as<int>(), TypeError);
  EXPECT_THROW(Any(2).as<bool>(), TypeError);
  EXPECT_THROW(Any(Dims{1, 300}).as<std::vector<uint8_t>>(), TypeError);
  EXPECT_THROW(Any{UINT64_MAX}, OverflowError);
  EXPECT_EQ(Any(2).as<double>(), 2.0);
}

TEST(Any, DescribesItself) {
  EXPECT_EQ(Any(std::vector<Any>{1, 2.5, "s", Dims{1}, DType::int8, Any()}).description(),
            "list of (int 1, float 2.5, str, list, dtype int8, none)");
}

TEST(Object, DowncastsToItsClassAndAncestorsOnly) {
  int deaths = 0;
  const Any cat = make_ref<Cat>(deaths);
  const Any animal = make_ref<Animal>(deaths);
  EXPECT_EQ(cat.as<Ref<Animal>>()->type_key(), "test.Cat");
  EXPECT_NE(cat.object<Cat>(), nullptr);
  EXPECT_EQ(animal.object<Cat>(), nullptr);
  EXPECT_EQ(cat.object<StringObject>(), nullptr);
  EXPECT_EQ(Any(1).object<Object>(), nullptr);
}

TEST(Object, DiesOnceWithItsLastReferenceOnAnyThread) {
  int deaths = 0;
  Any cat = make_ref<Cat>(deaths);
  std::array<std::thread, 3> threads;
  for (std::thread& thread : threads) {
    thread = std::thread([cat] {
      for (int i = 0; i < 1000; ++i) std::vector<Any> copies(10, cat);
    });
  }
  EXPECT_EQ(deaths, 0);
  cat = 5;
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(deaths, 1);
}

}  // namespace
}  // namespace plait
