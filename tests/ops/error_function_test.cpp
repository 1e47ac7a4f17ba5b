#include "ops/math/error_function.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

namespace plait::simd {
namespace {

constexpr double ulp_bound = 2;
constexpr int sample_count = 20'000;

template <class T>
T vector_erf(T x) {
  return simd::erf(splat<Lanes<T>>(x))[0];
}

template <class T>
double ulp_error(T x) {
  using Limits = std::numeric_limits<T>;
  const long double expected = std::erf(static_cast<long double>(x));
  const int exponent = std::max(std::ilogb(expected), Limits::min_exponent - 1);
  const long double error = std::abs(vector_erf(x) - expected);
  return static_cast<double>(std::ldexp(error, Limits::digits - 1 - exponent));
}

template <class T>
class ErrorFunction : public testing::Test {};

using FloatTypes = testing::Types<float, double>;
TYPED_TEST_SUITE(ErrorFunction, FloatTypes, );

TYPED_TEST(ErrorFunction, IsWithinItsBoundUntilItReachesOne) {
  std::mt19937 random(1);
  std::uniform_real_distribution<TypeParam> arguments(-7, 7);
  for (int sample = 0; sample < sample_count; ++sample) {
    const TypeParam x = arguments(random);
    ASSERT_LE(ulp_error(x), ulp_bound) << "at " << x;
    ASSERT_LE(std::abs(vector_erf(x)), 1) << "at " << x;
  }
}

TYPED_TEST(ErrorFunction, IsWithinItsBoundAtEveryMagnitude) {
  using Limits = std::numeric_limits<TypeParam>;
  std::mt19937 random(2);
  std::uniform_real_distribution<TypeParam> mantissas(0.5, 1);
  std::uniform_int_distribution exponents(Limits::min_exponent - Limits::digits + 1,
                                          Limits::max_exponent);
  for (int sample = 0; sample < sample_count; ++sample) {
    const TypeParam mantissa = mantissas(random);
    const TypeParam x = std::ldexp(mantissa, exponents(random));
    ASSERT_LE(ulp_error(x), ulp_bound) << "at " << x;
  }
}

TYPED_TEST(ErrorFunction, HasTheSpecialValuesOfC99) {
  using Limits = std::numeric_limits<TypeParam>;
  for (const TypeParam sign : {TypeParam{1}, TypeParam{-1}}) {
    EXPECT_EQ(vector_erf(sign * Limits::infinity()), sign);
    EXPECT_EQ(vector_erf(sign * 0), 0);
    EXPECT_EQ(std::signbit(vector_erf(sign * 0)), std::signbit(sign));
  }
  EXPECT_TRUE(std::isnan(vector_erf(Limits::quiet_NaN())));
}

}  // namespace
}  // namespace plait::simd
