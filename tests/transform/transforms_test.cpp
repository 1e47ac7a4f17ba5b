#include <gtest/gtest.h>

#include <numeric>

#include "array/array_testing.h"
#include "array/reduction.h"
#include "array/tracing/tracing.h"
#include "array/write.h"
#include "base/error.h"
#include "transform/derivatives.h"
#include "transform/jit.h"
#include "transform/vmap.h"

namespace plait {
namespace {

/// The sum of `x[i] * x[i + 1] * x[i + 1]`, by way of a write that overlaps its source.
Arrays neighbours(const Arrays& inputs) {
  const Array& x = inputs[0];
  const int64_t count = x.shape()[0];
  const Array u = copy(x);
  assign(rows_of(u, 1, count), rows_of(u, 0, -1) * rows_of(u, 1, count));
  return {sum(rows_of(u, 1, count) * rows_of(x, 1, count))};
}

Doubles gradient_by_hand(std::span<const double> x) {
  Doubles gradient(x.size());
  for (size_t i = 0; i + 1 < x.size(); ++i) {
    gradient[i] += x[i + 1] * x[i + 1];
    gradient[i + 1] += 2 * x[i] * x[i + 1];
  }
  return gradient;
}

Arrays gradient(const Arrays& inputs) {
  return Linearization(neighbours, inputs).pull_back({Number(1.0).to_array(DType::float64)});
}

class Transforms : public testing::TestWithParam<int64_t> {
 protected:
  const int64_t count = GetParam();
  const Doubles data = ramp(count);
  const Array x = array_of(data, {count});
};

INSTANTIATE_TEST_SUITE_P(SmallAndLarge, Transforms, testing::Values(6, 5001));

TEST_P(Transforms, ReverseModePassesThroughAnOverlappingWrite) {
  EXPECT_EQ(values_of(gradient({x})[0]), gradient_by_hand(data));
}

TEST_P(Transforms, ForwardModeGivesTheSlopeAlongADirection) {
  const Doubles direction = ramp(count, 5);
  const Doubles slopes = gradient_by_hand(data);
  const Arrays tangent =
      Linearization(neighbours, {x}).push_forward({array_of(direction, {count})});
  EXPECT_EQ(values_of(tangent[0])[0],
            std::inner_product(slopes.begin(), slopes.end(), direction.begin(), 0.0));
}

TEST_P(Transforms, VmapGivesEachExamplesGradient) {
  const Doubles batch = ramp(3 * count, 7);
  Doubles expected;
  for (int example = 0; example < 3; ++example) {
    const Doubles one = gradient_by_hand(std::span(batch).subspan(example * count, count));
    expected.insert(expected.end(), one.begin(), one.end());
  }
  EXPECT_EQ(values_of(vmap(gradient, {array_of(batch, {3, count})})[0]), expected);
}

TEST_P(Transforms, JitReplaysOnNewArgumentsAndWritesWhatItCaptured) {
  const Array total = array_of(Doubles(count), {count});
  int calls = 0;
  const auto step = [&](const Arrays& inputs) {
    ++calls;
    const Arrays slopes = gradient(inputs);
    apply<"add">({total, slopes[0]}, {.out = &total});
    return slopes;
  };
  Arrays first;
  const Compiled compiled(step, {x}, first);
  const Doubles other = ramp(count, 5);
  const Arrays arguments{array_of(other, {count})};
  ASSERT_TRUE(compiled.accepts(arguments));
  EXPECT_FALSE(compiled.accepts(Arrays{rows_of(x, 1, count)}));

  Doubles expected = gradient_by_hand(other);
  EXPECT_EQ(values_of(compiled(arguments)[0]), expected);
  std::ranges::transform(expected, gradient_by_hand(data), expected.begin(), std::plus());
  EXPECT_EQ(values_of(total), expected);
  EXPECT_EQ(calls, 1);
}

TEST_P(Transforms, AnErrorLeavesNoTransformRunning) {
  const auto reads = [](const Arrays& inputs) {
    concrete(inputs[0], "float", Reading::number);
    return inputs;
  };
  EXPECT_THROW(Linearization(reads, {x}), TypeError);
  EXPECT_FALSE(is_transforming());
  EXPECT_EQ(values_of(x), data);
}

}  // namespace
}  // namespace plait
