/// Kernels keep their contract about memory. The Python tests compare their values with NumPy's.
#include "backend/cpu/kernels.h"

#include "base/error.h"
#include "kernel_testing.h"

namespace plait::cpu {
namespace {

using Kernels = EachInstructionSet;
INSTANTIATE_TEST_SUITE_P(, Kernels, testing::ValuesIn(available_instruction_sets()));

constexpr int64_t rows = 3;

struct Case {
  std::string name;
  Kernel kernel;
  DType result;
  std::vector<DType> inputs;
};

std::vector<Case> elementwise_and_cast_cases() {
  std::vector<Case> cases;
  for (const DType dtype : all_dtypes()) {
    for (const Op& op : all_ops()) {
      const auto& types = op.kernel_types[index_of(dtype)];
      if (op.family != Family::elementwise || op.types == TypeRule::given) continue;
      if (!types || types->input != dtype) continue;
      std::vector<DType> inputs(op.arity, dtype);
      if (op.types == TypeRule::select) inputs[0] = DType::boolean;
      cases.push_back(
          {concat(op.name, " ", dtype), elementwise_kernel(op, dtype), types->result, inputs});
    }
    for (const DType to : all_dtypes()) {
      if (to != dtype)
        cases.push_back({concat(dtype, " to ", to), cast_kernel(dtype, to), to, {dtype}});
    }
  }
  return cases;
}

/// Input `i` is repeated along its rows if bit `i` of `repeated` is set.
std::vector<Grid> make_inputs(const Case& test, int64_t columns, int64_t gap, int repeated) {
  std::vector<Grid> inputs;
  for (int i = 0; i < std::ssize(test.inputs); ++i) {
    const int64_t step = (repeated >> i & 1) != 0 ? 0 : 1;
    inputs.emplace_back(test.inputs[i], rows, columns, step, step * columns + gap).scramble(i);
  }
  return inputs;
}

void run(const Case& test, const Grid& out, const std::vector<Grid>& inputs, int64_t columns) {
  std::vector<Tile> tiles{out.tile()};
  for (const Grid& input : inputs) tiles.push_back(input.tile());
  test.kernel(tiles.data(), rows, columns);
}

std::vector<std::byte> run_one_by_one(const Case& test, const std::vector<Grid>& inputs,
                                      int64_t columns) {
  const Grid out(test.result, rows, columns, 1, columns);
  out.for_each([&](int64_t row, int64_t column) {
    std::array<Tile, 1 + max_arity> tiles{{{out.at(row, column), itemsize(test.result), 0}}};
    for (size_t i = 0; i < inputs.size(); ++i) tiles[1 + i] = {inputs[i].at(row, column), 0, 0};
    test.kernel(tiles.data(), 1, 1);
  });
  return out.contents();
}

TEST_P(Kernels, GiveAnElementTheSameBitsWhereverItLiesAndWriteNothingElse) {
  for (const Case& test : elementwise_and_cast_cases()) {
    for (int repeated = 0; repeated + 1 < 1 << test.inputs.size(); ++repeated) {
      for (const int64_t columns : test_widths) {
        const int64_t gap = (columns + repeated) % 3;
        const std::vector<Grid> inputs = make_inputs(test, columns, gap, repeated);
        const Grid out(test.result, rows, columns, 1, columns + gap);
        run(test, out, inputs, columns);
        ASSERT_TRUE(out.contents() == run_one_by_one(test, inputs, columns) &&
                    out.gaps_are_untouched())
            << test.name << ", " << columns << " columns, repeated " << repeated;
      }
    }
  }
}

TEST_P(Kernels, MayOverwriteAnInput) {
  for (const Case& test : elementwise_and_cast_cases()) {
    for (size_t replaced = 0; replaced < test.inputs.size(); ++replaced) {
      if (itemsize(test.inputs[replaced]) != itemsize(test.result)) continue;
      for (const int64_t columns : {1, 3, 21, 149}) {
        const std::vector<Grid> inputs = make_inputs(test, columns, 1, 0);
        const std::vector<std::byte> expected = run_one_by_one(test, inputs, columns);
        run(test, inputs[replaced], inputs, columns);
        ASSERT_EQ(inputs[replaced].contents(), expected) << test.name << ", " << columns;
      }
    }
  }
}

TEST_P(Kernels, FollowNegativeAndZeroPitches) {
  for (const int64_t columns : test_widths) {
    Grid a(DType::float32, rows, columns, 1, -columns);
    Grid b(DType::float32, rows, columns, 1, 0);
    a.scramble(0);
    b.scramble(1);
    const Grid out(DType::float32, rows, columns, 1, -columns - 1);
    const std::array tiles{out.tile(), a.tile(), b.tile()};
    elementwise_kernel(op<"subtract">(), DType::float32)(tiles.data(), rows, columns);
    out.for_each([&](int64_t row, int64_t column) {
      ASSERT_EQ(out.get<float>(row, column), a.get<float>(row, column) - b.get<float>(0, column));
    });
  }
}

TEST_P(Kernels, CopyBetweenAnyLayouts) {
  using Steps = std::pair<int64_t, int64_t>;
  for (const DType dtype :
       {DType::int8, DType::int16, DType::float32, DType::float64, DType::complex128}) {
    for (const int64_t height : {1, 2, 5, 16, 37}) {
      for (const int64_t width : {1, 2, 3, 8, 17, 70}) {
        const std::vector<Steps> targets{{1, width},     {1, width + 3}, {-1, width},
                                         {3, 3 * width}, {height, 1},    {height + 2, -1}};
        std::vector<Steps> sources = targets;
        sources.insert(sources.end(), {{0, 0}, {0, 1}, {1, 0}, {1, 1}});
        for (const Steps& target : targets) {
          for (const Steps& source : sources) {
            const Grid to(dtype, height, width, target.first, target.second);
            Grid from(dtype, height, width, source.first, source.second);
            from.scramble(0);
            copy_kernel(dtype)(std::array{to.tile(), from.tile()}.data(), height, width);
            ASSERT_TRUE(to.contents() == from.contents() && to.gaps_are_untouched())
                << concat(dtype, " ", height, "x", width, " ", target.first, " ", source.first);
          }
        }
      }
    }
  }
}

TEST_P(Kernels, WritePositions) {
  int64_t first = int64_t{1} << 40;
  for (const int64_t columns : test_widths) {
    const Grid out(DType::int64, rows, columns, 1, columns + 1);
    const std::array tiles{out.tile(), Tile{reinterpret_cast<std::byte*>(&first), -3, 1000}};
    position_kernel()(tiles.data(), rows, columns);
    out.for_each([&](int64_t row, int64_t column) {
      ASSERT_EQ(out.get<int64_t>(row, column), first + 1000 * row - 3 * column);
    });
    EXPECT_TRUE(out.gaps_are_untouched());
  }
}

TEST(InstructionSets, AnUnknownOneIsRefused) {
  const std::string_view before = instruction_set();
  EXPECT_THROW(use_instruction_set("mmx"), ValueError);
  EXPECT_EQ(instruction_set(), before);
}

}  // namespace
}  // namespace plait::cpu
