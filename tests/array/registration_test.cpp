#include "array/abi/registration.h"

#include <gtest/gtest.h>
#include <plait/ffi.h>

#include <array>
#include <thread>

#include "array/elementwise.h"

namespace plait {
namespace {

using ffi::Any;
using ffi::find_function;

Any call(std::string_view name, const auto&... arguments) {
  return ffi::get_function(concat("op.", name))(arguments...);
}

std::vector<double> elements(const Any& value) {
  const Array packed = astype(value.as<Array>(), DType::float64, Order::c);
  const auto* first = reinterpret_cast<const double*>(packed.data());
  return {first, first + packed.size()};
}

TEST(Registration, EveryOperationThatTakesArraysIsRegistered) {
  for (const Op& op : all_ops()) {
    // A symbol runs on the device of its inputs, and so holds no transfer.
    if (op.family == Family::generator || op.name == "transfer") continue;
    EXPECT_TRUE(find_function(concat("op.", op.name))) << op.name;
    EXPECT_TRUE(op.alias.empty() || find_function(concat("op.", op.alias))) << op.alias;
  }
}

TEST(Registration, AProgramRunsByNamesAlone) {
  const Any x = call("reshape", call("arange", 0, 6, 1), Dims{2, 3});
  const Any gram = call("matmul", x, call("transpose", x));
  EXPECT_EQ(elements(gram), (std::vector<double>{5, 14, 14, 50}));
  EXPECT_EQ(elements(call("sum", call("add", gram, 0.5), Dims{0})), (std::vector<double>{20, 65}));
  EXPECT_EQ(elements(call("where", call("less", x, 2), -1, x)),
            (std::vector<double>{-1, -1, 2, 3, 4, 5}));
}

TEST(Registration, NumbersAreWeakAndViewsWriteThrough) {
  const Any x = call("zeros", Dims{3}, DType::int8);
  EXPECT_EQ(call("add", x, 1).as<Array>().dtype(), DType::int8);
  call("assign", call("flip", x), call("arange", 1, 4, 1));
  EXPECT_EQ(elements(x), (std::vector<double>{3, 2, 1}));
}

TEST(Registration, PositionsGivenByNameAreChecked) {
  const Any x = call("arange", 10, 14, 1);
  const Any places = call("concatenate", std::vector{call("arange", -1, 1, 1), call("flip", x)});
  EXPECT_THROW(call("gather", x, places, 0), ffi::IndexError);
  EXPECT_THROW(call("scatter", x, places, places, 0), ffi::IndexError);
  EXPECT_THROW(call("scatter", x, call("reshape", places, Dims{2, 3}), x, 0), ffi::ValueError);

  const Any twice = call("full", Dims{2}, -1);
  EXPECT_EQ(elements(call("gather", x, twice, 0)), (std::vector<double>{13, 13}));
  EXPECT_EQ(elements(call("scatter_add", x, twice, twice, 0)),
            (std::vector<double>{10, 11, 12, 11}));
  EXPECT_EQ(elements(call("cumsum", x)), (std::vector<double>{10, 21, 33, 46}));
}

TEST(Registration, WrongArgumentsAreTypeErrors) {
  EXPECT_THROW(call("add", 1), ffi::TypeError);
  EXPECT_THROW(call("add", 1, "two"), ffi::TypeError);
  EXPECT_THROW(call("sum", 1.5), ffi::TypeError);
}

TEST(Registration, OptionsGoByName) {
  const std::vector<Any> arguments{call("ones", Dims{2, 3}), true, 1};
  const Any total = ffi::get_function("op.sum").call(arguments, std::array{"keepdims", "axis"});
  EXPECT_EQ(total.as<Array>().shape(), (Dims{2, 1}));
}

TEST(Registration, ThreadsComputeAndReleaseArraysWithNoLockOfTheirOwn) {
  constexpr int rounds = 300;
  const Any shared = call("add", call("zeros", 10'000), 1);
  const auto work = [&shared] {
    for (int i = 0; i < rounds; ++i) {
      EXPECT_EQ(call("sum", call("multiply", shared, i)).as<double>(), 10'000.0 * i);
    }
  };
  std::thread other(work);
  work();
  other.join();
}

TEST(Elements, WritesReachTheArrayButNotWhatReadItBefore) {
  const Any x = call("ones", 10'000);
  const Any before = call("add", x, 1);
  call("flip", x).as<ffi::Elements<double>>()(0) = 5;
  EXPECT_EQ(elements(x).back(), 5);
  EXPECT_EQ(elements(before).back(), 2);
}

TEST(Elements, AnArrayOfAnotherTypeOrLayoutIsRefused) {
  const Any x = call("ones", Dims{2, 3});
  EXPECT_THROW(x.as<ffi::Elements<const float>>(), ffi::TypeError);
  EXPECT_THROW(call("broadcast_to", x, Dims{2, 2, 3}).as<ffi::Elements<double>>(), ffi::TypeError);
  EXPECT_THROW(call("transpose", x).as<ffi::Elements<double>>().begin(), ffi::ValueError);
}

}  // namespace
}  // namespace plait
