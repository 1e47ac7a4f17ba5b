#include <cmath>
#include <numeric>
#include <utility>

#include "backend/cpu/kernels.h"
#include "base/error.h"
#include "kernel_testing.h"

namespace plait::cpu {
namespace {

using Reducers = EachInstructionSet;
INSTANTIATE_TEST_SUITE_P(, Reducers, testing::ValuesIn(available_instruction_sets()));

enum class Direction : uint8_t { across, down };

/// Accumulators for one reduction, in an allocation of exactly their size.
class Reduction {
 public:
  Reduction(std::string_view name, DType dtype, int64_t count)
      : steps_(reducer(op_named(name), dtype)),
        count_(count),
        states_(count * steps_.accumulator_size) {
    steps_.start(states_.data(), count);
  }

  /// Positions count up from `first` along the direction of the fold.
  void fold(Direction direction, Tile input, int64_t length, int64_t first = 0) {
    const bool across = direction == Direction::across;
    const Tile positions{reinterpret_cast<std::byte*>(&first), across ? 1 : 0, across ? 0 : 1};
    const std::array tiles{states(), input, positions};
    if (across) return steps_.across(tiles.data(), count_, length);
    steps_.down(tiles.data(), length, count_);
  }

  void merge(const Reduction& other) { steps_.merge(states_.data(), other.states_.data(), count_); }

  template <class T>
  std::vector<T> results() {
    std::vector<T> values(count_);
    const Tile out{reinterpret_cast<std::byte*>(values.data()), sizeof(T), 0};
    const Kernel finish = steps_.finish != nullptr ? steps_.finish : copy_kernel(dtype_of<T>);
    finish(std::array{out, states()}.data(), 1, count_);
    const std::vector<T> as_row = std::exchange(values, std::vector<T>(count_));
    const std::array column{Tile{reinterpret_cast<std::byte*>(values.data()), 0, sizeof(T)},
                            Tile{states_.data(), 0, steps_.accumulator_size}};
    finish(column.data(), count_, 1);
    EXPECT_EQ(std::memcmp(values.data(), as_row.data(), count_ * sizeof(T)), 0);
    return values;
  }

 private:
  Tile states() { return {states_.data(), steps_.accumulator_size, 0}; }

  const Reducer& steps_;
  int64_t count_;
  std::vector<std::byte> states_;
};

/// Reduces `count` lines of `value(line, index)` in both directions, in two parts of which the
/// later is merged first, and expects what `by_hand` makes of each line.
void expect_reduces(std::string_view name, int64_t count, int64_t length, auto value,
                    auto by_hand) {
  using T = decltype(value(0, 0));
  std::vector<decltype(by_hand(std::vector<T>()))> expected;
  for (int64_t line = 0; line < count; ++line) {
    std::vector<T> values;
    for (int64_t index = 0; index < length; ++index) values.push_back(value(line, index));
    expected.push_back(by_hand(values));
  }
  for (const Direction direction : {Direction::across, Direction::down}) {
    const bool across = direction == Direction::across;
    const int64_t columns = across ? length : count;
    Grid input(dtype_of<T>, across ? count : length, columns, 1, columns + 1);
    input.fill([&](int64_t row, int64_t column) {
      return across ? value(row, column) : value(column, row);
    });
    const int64_t cut = length / 4;
    Tile rest = input.tile();
    rest.data = across ? input.at(0, cut) : input.at(cut, 0);
    Reduction early(name, dtype_of<T>, count);
    Reduction late(name, dtype_of<T>, count);
    if (cut > 0) early.fold(direction, input.tile(), cut);
    late.fold(direction, rest, length - cut, cut);
    late.merge(early);
    ASSERT_EQ(late.results<typename decltype(expected)::value_type>(), expected)
        << concat(name, " ", dtype_of<T>, across ? " across " : " down ", count, "x", length);
  }
}

void expect_reduces_at_all_sizes(std::string_view name, auto value, auto by_hand) {
  for (const int64_t size : test_widths) {
    expect_reduces(name, 3, size, value, by_hand);
    expect_reduces(name, size, 21, value, by_hand);
  }
  expect_reduces(name, 2, 6000, value, by_hand);
}

/// Whole numbers from -50 to 50, with many ties.
template <class T>
T scrambled(int64_t line, int64_t index) {
  const auto number = [&](int64_t factor) { return (line * 7 + index * factor) % 101 - 50; };
  if constexpr (is_complex(dtype_of<T>)) {
    const int64_t coarse = number(37) / 8;  // So that the imaginary part often decides.
    return T(coarse, number(11));
  } else {
    return static_cast<T>(number(37));
  }
}

template <class T>
void expect_sums_and_products() {
  expect_reduces_at_all_sizes("sum", scrambled<T>, [](const std::vector<T>& values) {
    return std::accumulate(values.begin(), values.end(), T());
  });
  const auto factor = [](int64_t line, int64_t index) {
    return static_cast<T>(index % 500 == 2 ? 2 : (line + index) % 3 == 0 ? -1 : 1);
  };
  expect_reduces_at_all_sizes("prod", factor, [](const std::vector<T>& values) {
    return std::accumulate(values.begin(), values.end(), T(1), std::multiplies());
  });
}

template <class T>
void expect_extremes() {
  static constexpr auto key = [](T x) {
    if constexpr (is_complex(dtype_of<T>)) {
      return std::pair(x.real(), x.imag());
    } else {
      return x;
    }
  };
  const auto argmin = [](const std::vector<T>& x) -> int64_t {
    return std::ranges::min_element(x, {}, key) - x.begin();
  };
  const auto argmax = [](const std::vector<T>& x) -> int64_t {
    return std::ranges::max_element(x, {}, key) - x.begin();
  };
  expect_reduces_at_all_sizes("argmin", scrambled<T>, argmin);
  expect_reduces_at_all_sizes("argmax", scrambled<T>, argmax);
  expect_reduces_at_all_sizes("min", scrambled<T>, [&](const auto& x) { return x[argmin(x)]; });
  expect_reduces_at_all_sizes("max", scrambled<T>, [&](const auto& x) { return x[argmax(x)]; });
}

TEST_P(Reducers, SumAndMultiply) {
  expect_sums_and_products<int64_t>();
  expect_sums_and_products<float>();
  expect_sums_and_products<double>();
  expect_sums_and_products<std::complex<float>>();
  expect_sums_and_products<std::complex<double>>();
}

TEST_P(Reducers, FindTheFirstExtreme) {
  expect_extremes<int8_t>();
  expect_extremes<uint16_t>();
  expect_extremes<int32_t>();
  expect_extremes<uint64_t>();
  expect_extremes<float>();
  expect_extremes<double>();
  expect_extremes<std::complex<float>>();
}

TEST_P(Reducers, FindAPositionEvenIfEveryValueIsTheWorst) {
  const auto first = [](const auto&) { return int64_t{0}; };
  expect_reduces_at_all_sizes("argmax", [](int64_t, int64_t) { return -HUGE_VALF; }, first);
  expect_reduces_at_all_sizes("argmin", [](int64_t, int64_t) { return uint8_t{255}; }, first);
}

TEST_P(Reducers, LetTheFirstNaNWin) {
  const auto value = [](int64_t line, int64_t index) {
    return index % 150 == line % 21 ? NAN : scrambled<float>(line, index);
  };
  const auto first_nan = [](const std::vector<float>& x) -> int64_t {
    return std::ranges::find_if(x, [](float y) { return std::isnan(y); }) - x.begin();
  };
  expect_reduces("argmin", 40, 400, value, first_nan);
  expect_reduces("argmax", 40, 21, value, first_nan);

  constexpr int64_t side = 90;
  Grid input(DType::float32, side, side, 1, side);
  input.fill([](int64_t row, int64_t column) { return row == column ? NAN : 1.0F; });
  for (const std::string_view name : {"min", "max"}) {
    for (const Direction direction : {Direction::across, Direction::down}) {
      Reduction reduction(name, DType::float32, side);
      reduction.fold(direction, input.tile(), side);
      for (const float result : reduction.results<float>()) ASSERT_TRUE(std::isnan(result));
    }
  }
}

TEST_P(Reducers, KeepLongSumsAccurateAndInfiniteOnesInfinite) {
  constexpr int64_t length = 1'000'000;
  const auto sum_of = []<class T>(T value) {
    Grid row(dtype_of<T>, 1, 1, 1, 0);
    row.fill([value](int64_t, int64_t) { return value; });
    Reduction reduction("sum", dtype_of<T>, 1);
    reduction.fold(Direction::down, row.tile(), length);
    return reduction.results<T>()[0];
  };
  EXPECT_FLOAT_EQ(sum_of(0.1F), 100'000);
  EXPECT_DOUBLE_EQ(sum_of(0.1), 100'000);
  EXPECT_EQ(sum_of(HUGE_VAL), HUGE_VAL);
  EXPECT_FALSE(std::signbit(sum_of(-0.0)));
}

TEST_P(Reducers, GiveTheSameBitsWhenARowIsCutBetweenBlocks) {
  for (const int64_t rest : test_widths) {
    const int64_t cut = 2 * reduction_block;
    Grid row(DType::float64, 1, cut + rest, 1, 0);
    row.fill([](int64_t, int64_t column) { return std::sin(column); });
    Reduction whole("sum", DType::float64, 1);
    Reduction pieces("sum", DType::float64, 1);
    whole.fold(Direction::across, row.tile(), cut + rest);
    pieces.fold(Direction::across, row.tile(), cut);
    pieces.fold(Direction::across, {row.at(0, cut), sizeof(double), 0}, rest);
    EXPECT_EQ(whole.results<double>(), pieces.results<double>());
  }
}

TEST_P(Reducers, StartBoolsFromTheIdentitiesOfAllAndAny) {
  EXPECT_EQ(Reduction("min", DType::boolean, 1).results<uint8_t>()[0], 1);
  EXPECT_EQ(Reduction("max", DType::boolean, 1).results<uint8_t>()[0], 0);
}

}  // namespace
}  // namespace plait::cpu
