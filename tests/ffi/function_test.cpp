#include <array>
#include <stdexcept>
#include <vector>

#include "ffi/ffi_testing.h"

namespace plait::ffi {
namespace {

double scale(int32_t x, double factor, std::optional<double> shift) {
  return x * factor + shift.value_or(0);
}

Function named_scale() { return {"scale", scale, {.parameters = {"x", {"factor", 2}, "shift"}}}; }

const std::string signature =
    "scale(x: int32, factor: float = 2, shift: float | None = None) -> float: ";

TEST(Function, IsMadeFromAnyCallable) {
  int calls = 0;
  const Function count([&calls] { ++calls; });
  EXPECT_TRUE(count().is_none());
  EXPECT_EQ(calls, 1);
  const Function next([n = 0]() mutable { return ++n; });
  next();
  EXPECT_EQ(next().as<int>(), 2);
  EXPECT_EQ(Function([](Arguments all) { return all.size(); })(1, "two", 3.0).as<int>(), 3);
  const Function twice([](const TypedFunction<int(int)>& f, int x) { return f(f(x)); });
  EXPECT_EQ(twice([](int x) { return 3 * x; }, 2).as<int>(), 18);
}

TEST(Function, DefaultsAndNamesFillInWhatIsLeftOut) {
  const Function f = named_scale();
  EXPECT_EQ(f(3).as<double>(), 6);
  EXPECT_EQ(f(3, 10).as<double>(), 30);
  EXPECT_EQ(f.call(std::vector<Any>{1, 3}, std::array{"shift", "x"}).as<double>(), 7);
}

TEST(Function, AWrongCallQuotesTheSignatureAndTheArgument) {
  const Function f = named_scale();
  EXPECT_EQ(failure_of([&] { f(1, "two", "three"); }),
            "TypeError: " + signature + "argument 2 ('factor'): expected float, but got str 'two'");
  EXPECT_EQ(failure_of([&] { f(int64_t{1} << 31); }),
            "OverflowError: " + signature +
                "argument 1 ('x'): expected int32, but got int 2147483648, which is out of range");
  EXPECT_EQ(failure_of([&] { f(1, 2, 3, 4); }),
            "TypeError: " + signature + "expected 1 to 3 arguments, but got 4");
  EXPECT_EQ(failure_of([&] { f(); }),
            "TypeError: " + signature +
                "argument 1 ('x') is missing: expected 1 to 3 arguments, but got 0");
  EXPECT_EQ(failure_of([&] { f.call(std::vector<Any>{1, 2}, std::array{"x"}); }),
            "TypeError: " + signature + "argument 1 ('x') is given twice");
  EXPECT_EQ(failure_of([&] { f.call(std::vector<Any>{1, 2}, std::array{"y"}); }),
            "TypeError: " + signature + "there is no parameter named 'y'");
}

TEST(Function, ASignatureThatMakesNoSenseIsRefused) {
  EXPECT_THROW(Function("f", scale, {.parameters = {"x"}}), ValueError);
  EXPECT_THROW(Function("f", scale, {.parameters = {"x", "x", "z"}}), ValueError);
  EXPECT_THROW(Function("f", scale, {.parameters = {{"x", 1}, "y", "z"}}), ValueError);
}

TEST(Function, AMovedObjectHasOneHolderInTheCallee) {
  const Function holders([](Ref<Animal> animal) { return animal->use_count(); });
  Ref<Dog> dog = make_object<Dog>();
  EXPECT_EQ(holders(dog).as<int>(), 2);
  EXPECT_EQ(holders(std::move(dog)).as<int>(), 1);
  EXPECT_EQ(Animal::alive, 0);
}

TEST(Function, AMovedObjectIsReleasedOnceWhateverBecomesOfTheCall) {
  const Function take([](Ref<Animal> /*animal*/, int /*number*/) {});
  const Function forward([&](Arguments all) { return take.call(all); });
  const Function pass_view([&](AnyView view) { return take(view, 1); });
  EXPECT_THROW(take(make_object<Dog>(), "one"), TypeError);
  EXPECT_THROW(take(make_object<Dog>()), TypeError);
  forward(make_object<Dog>(), 1);
  pass_view(make_object<Dog>());
  EXPECT_EQ(Animal::alive, 0);
}

template <class Thrown>
std::string crossing(Thrown thrown) {
  return failure_of(Function([thrown] { throw thrown; }));
}

TEST(Errors, AnExceptionCrossesAsTheMatchingKind) {
  EXPECT_EQ(crossing(KeyError("k")), "KeyError: k");
  EXPECT_EQ(crossing(Error("OSError", "o")), "OSError: o");
  EXPECT_EQ(crossing(std::invalid_argument("a")), "ValueError: a");
  EXPECT_EQ(crossing(std::out_of_range("r")), "IndexError: r");
  EXPECT_EQ(crossing(std::bad_alloc()), "MemoryError: std::bad_alloc");
  EXPECT_EQ(crossing(std::logic_error("l")), "RuntimeError: l");
  EXPECT_EQ(crossing(42), "RuntimeError: an exception that is no std::exception");
}

int line_of_failure(const Function& function) {
  try {
    function();
  } catch (const Error& error) {
    EXPECT_STREQ(error.where().file, __FILE__);
    return error.where().line;
  }
  return 0;
}

TEST(Errors, AnErrorIsPlacedAtItsThrowOrElseAtItsFunction) {
  const int first = __LINE__;
  const auto own = [] { throw ValueError("here"); };
  const auto standard = [] { throw std::runtime_error("somewhere"); };
  const Function around("around", standard);
  EXPECT_EQ(line_of_failure(own), first + 1);
  EXPECT_EQ(line_of_failure(around), first + 3);
}

}  // namespace
}  // namespace plait::ffi
