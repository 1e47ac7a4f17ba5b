/// The public array interface with no Python. test_cpp_arrays.py compares its functions with
/// NumPy's.
#include <gtest/gtest.h>
#include <plait/plait.h>

#include <complex>
#include <map>
#include <thread>

namespace plait {
namespace {

using Values = std::vector<double>;

/// Enough elements for work to be put off, and to release the engine lock.
constexpr int64_t large = 100'003;

Array cubes(const Array& x) { return sum(x * x * x); }
Array product(const Array& x, const Array& y) { return sum(x * y); }

TEST(Api, ElementsAreReadInCOrderAndNeverNarrowedSilently) {
  const Array x = array({{1, 2, 3}, {4, 5, 300}});
  EXPECT_TRUE(x.shape() == Shape({2, 3}) && x.shape(-1) == 3 && x.size() == 6);
  EXPECT_TRUE(x.dtype() == int32 && x.ndim() == 2);
  EXPECT_EQ(x.T().to_vector<int>(), (std::vector{1, 4, 2, 5, 3, 300}));
  EXPECT_EQ((x[0] > 1).to_vector<bool>(), (std::vector{false, true, true}));
  EXPECT_EQ(zeros({0, 2}).to_vector(), Values());
  float row[3];
  flip(x[0]).copy_to(row);
  EXPECT_EQ(Values(row, row + 3), (Values{3, 2, 1}));

  EXPECT_EQ(x(1, slice(2, 3)).item<int>(), 300);
  EXPECT_EQ((x(0, 1) * std::complex(0.0, 1.0)).item<std::complex<double>>().imag(), 2);
  EXPECT_EQ(any(x).item<int>(), 1);
  EXPECT_TRUE(all(x > 0) && !any(x < 0));
  EXPECT_THROW(x(1, 2).item<int8_t>(), OverflowError);
  EXPECT_THROW(mean(x).item<int>(), TypeError);
  EXPECT_THROW(static_cast<void>(static_cast<bool>(x)), ValueError);
  EXPECT_THROW(x.shape(2), IndexError);
}

TEST(Api, NamesBehaveAsPythonsDo) {
  const Array x = zeros({2, 2});
  auto row = x[0];
  row += 1;
  row = row + 1;
  auto element = x(1, 1);
  element += 5;
  auto picked = x[array({1})];
  picked += 7;
  EXPECT_EQ(x.to_vector(), (Values{1, 1, 0, 0}));

  Array total = sum(x);
  const Array before = total;
  total += 1;
  EXPECT_EQ(before.item(), 2);
  EXPECT_EQ(total.item(), 3);
  static_assert(!std::is_assignable_v<Array, Array> && std::is_assignable_v<Indexed, Array>);
}

TEST(Api, LazinessNeverShows) {
  const Array x = arange(large, float64);
  const Array earlier = x + 1;
  const auto picked = x[arange(large) / large > 0.5];
  EXPECT_NE(explain(earlier).find("add"), std::string::npos);
  x[slice(none, none, 2)] *= -1;
  x.elements<double>()(1) = 9;
  eval(earlier, picked);
  EXPECT_EQ(earlier[slice(3)].to_vector(), (Values{1, 2, 3}));
  EXPECT_EQ(picked[-1].item(), large - 1);
  EXPECT_EQ(x[slice(3)].to_vector(), (Values{0, 9, -2}));
}

TEST(Api, AStatementThatThrowsChangesNothing) {
  Array x = arange(3);
  EXPECT_THROW(x[3], IndexError);
  EXPECT_THROW(x[array({0, 5})] = 1, IndexError);
  EXPECT_THROW(x[slice()] = ones(2), ValueError);
  EXPECT_THROW(x += 0.5, TypeError);
  EXPECT_THROW(x[slice(2)] /= 2, TypeError);
  EXPECT_THROW(broadcast_to(x, {2, 3})[0] = 1, ValueError);
  EXPECT_THROW(sum(x, 1), ValueError);
  EXPECT_THROW(zeros(SIZE_MAX), OverflowError);
  EXPECT_THROW(array({{1, 2}, {3}}), ValueError);
  EXPECT_THROW(linalg::inv(zeros({2, 2})), ValueError);
  EXPECT_THROW(Array(Any("x")), TypeError);
  EXPECT_EQ(x.to_vector(), (Values{0, 1, 2}));
}

TEST(Api, GradientsHaveTheTypesOfTheirArguments) {
  const Array x = array({1.0, 2.0});
  const Array y = array({3.0, 5.0});
  EXPECT_EQ(grad(cubes)(x).to_vector(), (Values{3, 12}));
  EXPECT_EQ(grad(grad(cubes))(2.0).item(), 12);
  EXPECT_EQ(grad<1>(product)(x, y).to_vector(), x.to_vector());
  const auto [value, slopes] = value_and_grad<1, 0>(product)(x, y);
  EXPECT_EQ(value.item(), 13);
  EXPECT_EQ(std::get<1>(slopes).to_vector(), y.to_vector());
  EXPECT_EQ(Array(grad(Function(product), 1)(x, y)).to_vector(), x.to_vector());

  using Model = std::map<std::string, Array>;
  const auto loss = [](const Model& model, int column) {
    const Array scaled = model.at("w") * stop_gradient(model.at("b"));
    return std::pair(scaled[column], Arrays{scaled});
  };
  const auto [by_name, aux] = grad(loss)({{"w", x}, {"b", y}}, 1);
  EXPECT_EQ(by_name.at("w").to_vector(), (Values{0, 5}));
  EXPECT_EQ(by_name.at("b").to_vector(), (Values{0, 0}));
  EXPECT_EQ(aux[0].to_vector(), (Values{3, 10}));
  EXPECT_EQ(value_and_grad(loss)({{"w", x}, {"b", y}}, 0).first.first.item(), 3);
}

TEST(Api, DerivativesFollowWritesAndBranchesButRefuseToBeDropped) {
  const auto f = [](Array x) {
    x[x < 0] = 0;
    if (sum(x) > 1) x[1] *= x[2];
    return x[1];
  };
  EXPECT_EQ(grad(f)(array({-1.0, 2.0, 3.0})).to_vector(), (Values{0, 3, 2}));
  EXPECT_THROW(grad([](const Array& x) { return x * x.item(); })(1.0), TypeError);
  EXPECT_THROW(grad([](const Array& x) { return x * x.to_vector()[0]; })(1.0), TypeError);
}

TEST(Api, VjpAndJvpGiveTheLinearMap) {
  const auto f = [](const Array& x, const Array& y) { return x * y; };
  const auto [value, pullback] = vjp(f, array({1.0, 2.0}), 3.0);
  const auto [by_x, by_y] = pullback(array({1.0, 10.0}));
  EXPECT_EQ(value.to_vector(), (Values{3, 6}));
  EXPECT_EQ(by_x.to_vector(), (Values{3, 30}));
  EXPECT_EQ(by_y.item(), 21);
  EXPECT_EQ(jvp(f, {2.0, 3.0}, {1.0, 10.0}).second.item(), 23);
  EXPECT_EQ(jvp(cubes, {2.0}, {1.0}).second.item(), 12);
  EXPECT_EQ(jvp(Function(cubes), {2.0}, {1.0}).second.as<double>(), 12);
  EXPECT_EQ(vjp(Function(cubes), 2.0).second(1.0).as<List>()[0].as<double>(), 12);
}

TEST(Api, VmapMapsTheAxesThatItIsGiven) {
  const Array x = array({{1.0, 2.0}, {3.0, 4.0}});
  EXPECT_EQ(vmap(product)(x, x).to_vector(), (Values{5, 25}));
  EXPECT_EQ(vmap(product, {1, none})(x, x[0]).to_vector(), (Values{7, 10}));
  EXPECT_EQ(vmap(grad(cubes), 0, 1)(x).to_vector(), (Values{3, 27, 12, 48}));
  EXPECT_EQ(vmap([&](const Array& i) { return x(i, 0); })(array({1, 0})).to_vector(),
            (Values{3, 1}));
}

TEST(Api, JitTracesOnceForEachKindOfArgument) {
  int traces = 0;
  const Array offset = zeros(1);
  const auto f = jit([&](const Array& x, int exponent) {
    ++traces;
    return pow(x, exponent) + offset;
  });
  EXPECT_EQ(f(array({2.0}), 2).item(), 4);
  offset[0] = 1;
  EXPECT_EQ(f(array({3.0}), 2).item(), 10);
  EXPECT_EQ(traces, 1);
  EXPECT_EQ(f(array({3.0}), 3).item(), 28);
  EXPECT_EQ(f(array({1.0, 2.0}), 3).to_vector(), (Values{2, 9}));
  EXPECT_EQ(traces, 3);
  EXPECT_EQ(grad([&](const Array& x) { return sum(f(x, 2)); })(array({3.0})).item(), 6);
}

TEST(Api, JitRefusesWhatDependsOnValues) {
  EXPECT_THROW(jit([](const Array& x) { return sum(x[x > 0]); })(ones(2)), TypeError);
  EXPECT_THROW(jit([](const Array& x) { x[x > 0] += 1; })(ones(2)), TypeError);
  EXPECT_THROW(jit([](const Array& x) { return sum(x) > 0 ? x : -x; })(ones(2)), TypeError);
  EXPECT_EQ(jit([](const Array& x) { return x.to_string(); })(ones(2)),
            "traced(shape=(2,), dtype=float64)");
}

TEST(Api, ThreadsShareArraysAndTransformedFunctions) {
  constexpr int thread_count = 4;
  constexpr int turns = 10;
  const Array rows = zeros({thread_count, large});
  const Array shared = ones(large) * 2;
  const auto slope = jit(grad(cubes));
  std::vector<std::thread> threads;
  for (int i = 0; i < thread_count; ++i) {
    threads.emplace_back([=] {
      for (int turn = 0; turn < turns; ++turn) rows[i] += slope(shared * i) - grad(cubes)(shared);
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(min(rows, 1).to_vector(), (Values{-120, 0, 360, 960}));
  EXPECT_EQ(max(rows, 1).to_vector(), (Values{-120, 0, 360, 960}));
}

}  // namespace
}  // namespace plait
