#include "array/evaluation/evaluate.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "array/array_testing.h"
#include "array/evaluation/profile.h"
#include "array/reduction.h"
#include "array/sharing.h"
#include "array/views.h"
#include "array/write.h"
#include "base/thread_pool.h"

namespace plait {
namespace {

/// Matrices whose rows are shorter than a vector, ragged, about a tile, and too long to keep whole.
class Engine : public testing::TestWithParam<std::pair<int64_t, int64_t>> {
 protected:
  Engine() { set_num_threads(3); }
  ~Engine() override { set_num_threads(threads_); }

  double at(int64_t row, int64_t column) const { return data[row * columns + column]; }

  /// `value(row, column)` at each place of a matrix.
  static Doubles table(int64_t height, int64_t width, auto value) {
    Doubles values;
    for (int64_t i = 0; i < height * width; ++i) values.push_back(value(i / width, i % width));
    return values;
  }

  const int64_t rows = GetParam().first;
  const int64_t columns = GetParam().second;
  const Doubles data = ramp(rows * columns);
  const Array x = array_of(data, {rows, columns});

 private:
  int threads_ = num_threads();
};

INSTANTIATE_TEST_SUITE_P(Shapes, Engine,
                         testing::Values(std::pair(5, 7), std::pair(3001, 3), std::pair(700, 23),
                                         std::pair(67, 513), std::pair(5, 8200)));

TEST_P(Engine, ReadsAPendingValueThroughReversedAndTransposedViews) {
  const Array result = transpose(flip(x * x + x));
  EXPECT_EQ(values_of(result), table(columns, rows, [&](int64_t i, int64_t j) {
              const double value = at(rows - 1 - j, columns - 1 - i);
              return value * value + value;
            }));
}

TEST_P(Engine, FoldsOneExpressionAlongEachAxisAndBoth) {
  std::vector<Array> sums;
  for (const Array squares = x * x; const Dims& axes : {Dims{0}, Dims{1}, Dims{0, 1}}) {
    sums.push_back(sum(squares, {.axes = axes}));
  }
  evaluate(sums);
  Doubles down(columns);
  Doubles across(rows);
  double total = 0;
  for (int64_t i = 0; i < rows * columns; ++i) {
    for (double* into : {&down[i % columns], &across[i / columns], &total})
      *into += data[i] * data[i];
  }
  EXPECT_EQ(values_of(sums[0]), down);
  EXPECT_EQ(values_of(sums[1]), across);
  EXPECT_EQ(values_of(sums[2]), Doubles{total});
}

TEST_P(Engine, FeedsARowsReductionBackIntoTheRow) {
  const ReduceOptions along_rows{.axes = Dims{1}, .keepdims = true};
  const Array result = x - max(x, along_rows) + astype(argmin(x, along_rows), DType::float64);
  Doubles shift;
  for (auto row = data.begin(); row != data.end(); row += columns) {
    const auto lowest = std::min_element(row, row + columns) - row;
    shift.push_back(static_cast<double>(lowest) - *std::max_element(row, row + columns));
  }
  EXPECT_EQ(values_of(result),
            table(rows, columns, [&](int64_t i, int64_t j) { return at(i, j) + shift[i]; }));
}

TEST_P(Engine, AStencilReadsTheOldValuesAndSoDoesAPendingReader) {
  const Array before = x + x;
  assign(rows_of(x, 1, -1), rows_of(x, 0, -2) - rows_of(x, 2, rows));
  EXPECT_EQ(values_of(x), table(rows, columns, [&](int64_t i, int64_t j) {
              return i == 0 || i == rows - 1 ? at(i, j) : at(i - 1, j) - at(i + 1, j);
            }));
  EXPECT_EQ(values_of(before),
            table(rows, columns, [&](int64_t i, int64_t j) { return 2 * at(i, j); }));
}

TEST_P(Engine, ASourceThatOverwritesItsOwnInputKeepsItsValue) {
  const Array squares = rows_of(x, 1, rows) * rows_of(x, 1, rows);
  assign(rows_of(x, 1, rows), squares);
  assign(rows_of(x, 1, 2), Number(0));
  EXPECT_EQ(values_of(squares), table(rows - 1, columns, [&](int64_t i, int64_t j) {
              return at(i + 1, j) * at(i + 1, j);
            }));
}

TEST_P(Engine, ALongRunOfInPlaceSumsIsCutIntoLoops) {
  const Array total = copy(x);
  for (int step = 0; step < 400; ++step) apply<"add">({total, x}, {.out = &total});
  EXPECT_LT(Node::pending_count(), 330);
  EXPECT_EQ(values_of(total),
            table(rows, columns, [&](int64_t i, int64_t j) { return 401 * at(i, j); }));
}

TEST_P(Engine, ExportedMemoryIsReadAndWrittenAtOnce) {
  const Array earlier = x + x;
  const Export shared(x);
  auto* const memory = reinterpret_cast<double*>(shared.data());
  const Array later = x * x;
  memory[0] = 100;
  assign(rows_of(x, 1, 2), rows_of(x, 0, 1));
  EXPECT_EQ(memory[columns], 100);
  EXPECT_EQ(values_of(earlier)[0], 2 * data[0]);
  EXPECT_EQ(values_of(later)[0], data[0] * data[0]);
}

TEST(Explain, TellsTheLoopsThatThenRunAndRunsNone) {
  const Array x = array_of(ramp(20'000), {20'000});
  const std::vector<Array> result{x - sum(x * x)};
  const std::string text = explain(result);
  EXPECT_FALSE(result[0].is_computed());
  const Profile profile;
  evaluate(result);
  ASSERT_EQ(profile.kernels().size(), 2);
  for (const KernelRecord& kernel : profile.kernels())
    EXPECT_NE(text.find(kernel.name), std::string::npos);
  EXPECT_NE(text.find("2 loops"), std::string::npos);
}

}  // namespace
}  // namespace plait
