#include "ffi/function.h"

#include <gtest/gtest.h>

#include <memory>

namespace plait {
namespace {

int64_t twice(const Function& function, int64_t x) { return function(function(x)).as<int64_t>(); }

std::string type_error_of(const auto& call) {
  try {
    call();
  } catch (const TypeError& error) {
    return error.what();
  }
  return "no error";
}

TEST(Function, WrapsFunctionsAndLambdasAndPassesThemAround) {
  const Function add_three("add_three", [step = 3](int64_t x) { return x + step; });
  EXPECT_EQ(Function("twice", twice)(add_three, 1).as<int>(), 7);
  EXPECT_EQ(Any(add_three).tag(), Any::Tag::function);
}

TEST(Function, NoResultIsNone) {
  int calls = 0;
  EXPECT_TRUE(Function("count", [&] { ++calls; })().is_none());
  EXPECT_EQ(calls, 1);
}

TEST(Function, APackedCallableSeesAllTheArguments) {
  const Function last("last", [](std::span<const Any> arguments) { return arguments.back(); });
  EXPECT_EQ(last(1, 2.5, "three").as<std::string>(), "three");
}

TEST(Function, LastArgumentsThatCanBeNoneMayBeLeftOut) {
  const Function scale("scale", [](int x, std::optional<int> by) { return x * by.value_or(10); });
  EXPECT_EQ(scale(2).as<int>(), 20);
  EXPECT_EQ(scale(2, Any()).as<int>(), 20);
  EXPECT_EQ(scale(2, 3).as<int>(), 6);
}

TEST(Function, ErrorsNameTheFunctionTheArgumentAndBothTypes) {
  const Function pad("pad", [](std::string_view text, uint8_t by) { return text.size() + by; });
  EXPECT_EQ(type_error_of([&] { pad(1.5, -1); }),
            "pad: argument 1: expected str, but got float 1.5");
  EXPECT_EQ(type_error_of([&] { pad("a", 256); }),
            "pad: argument 2: expected uint8, but got int 256");
  EXPECT_EQ(type_error_of([&] { pad("a"); }), "pad: argument 2: expected uint8, but got nothing");
  EXPECT_EQ(type_error_of([&] { pad("a", 1, 2); }),
            "pad: too many arguments: expected at most 2, but got 3");
}

TEST(Function, KeepsItsCapturesAliveAndNoLonger) {
  const auto state = std::make_shared<int>(4);
  Any function = Function("read", [state] { return *state; });
  EXPECT_EQ(function.as<Function>()().as<int>(), 4);
  EXPECT_EQ(state.use_count(), 2);
  function = Any();
  EXPECT_EQ(state.use_count(), 1);
}

}  // namespace
}  // namespace plait
