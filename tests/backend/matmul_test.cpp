#include "backend/cpu/matmul/matmul.h"

#include <gtest/gtest.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <complex>
#include <cstring>
#include <filesystem>
#include <random>
#include <thread>
#include <vector>

#include "backend/cpu/blas.h"
#include "base/error.h"
#include "base/host.h"
#include "base/thread_pool.h"

namespace plait::cpu {
namespace {

enum class Form : uint8_t { rows, columns, padded, strided, reversed, unaligned, broadcast };
constexpr std::array forms{Form::rows,     Form::columns,   Form::padded,   Form::strided,
                           Form::reversed, Form::unaligned, Form::broadcast};

/// Small whole numbers, whose sums every type holds exactly in whatever order they are added.
using Exact = std::complex<double>;

template <class T>
T from_exact(Exact value) {
  if constexpr (is_complex(dtype_of<T>)) {
    return T(value);
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(static_cast<int64_t>(value.real()));
  } else {
    return T(value.real());
  }
}

Layout layout_in(Form form, const Dims& shape, int64_t item) {
  const int64_t rows = shape[1];
  const int64_t columns = shape[2];
  const int64_t matrix = rows * columns * item;
  switch (form) {
    case Form::rows: break;
    case Form::columns: return {shape, {matrix, item, rows * item}};
    case Form::padded: return {shape, {rows * (columns + 3) * item, (columns + 3) * item, item}};
    case Form::strided: return {shape, {2 * matrix, 2 * columns * item, 2 * item}};
    case Form::reversed: return {shape, {matrix, -columns * item, -item}, matrix};
    case Form::unaligned: return {shape, {matrix, columns * item, item}, 1};
    case Form::broadcast: return {shape, {0, 0, item}};
  }
  return {shape, {matrix, columns * item, item}};
}

/// A stack of matrices of random whole numbers, with a copy of them in C order.
struct Stack {
  Stack(DType dtype, const Dims& shape, Form form, unsigned seed)
      : dtype(dtype),
        layout(layout_in(form, shape, itemsize(dtype))),
        bytes(layout.offset + shape[0] * shape[1] * (2 * shape[2] + 3) * itemsize(dtype) + 1,
              std::byte{0xff}) {
    std::minstd_rand random(seed);
    const auto draw = [&] {
      const auto number = static_cast<double>(random() % 7);
      return dtype == DType::boolean ? (number == 0 ? 1 : 0) : number - 3;
    };
    for (int64_t index = 0; index < layout.size(); ++index) {
      const bool repeats = form == Form::broadcast && index >= shape[2];
      values.push_back(repeats ? values[index % shape[2]]
                               : Exact(draw(), is_complex(dtype) ? draw() : 0));
      with_type(dtype, [&]<class T>(std::type_identity<T>) {
        const T element = from_exact<T>(values.back());
        std::memcpy(at(index), &element, sizeof element);
      });
    }
  }

  std::byte* at(int64_t index) {
    int64_t offset = layout.offset;
    for (int axis = 2; axis >= 0; index /= layout.shape[axis--]) {
      offset += index % layout.shape[axis] * layout.strides[axis];
    }
    return bytes.data() + offset;
  }

  bool holds(int64_t index, Exact expected) {
    return with_type(dtype, [&]<class T>(std::type_identity<T>) {
      T element;
      std::memcpy(&element, at(index), sizeof element);
      if constexpr (std::is_same_v<T, Float16>) {
        return float(element) == float(from_exact<T>(expected));
      } else {
        return element == from_exact<T>(expected);
      }
    });
  }

  Matrices matrices() { return {bytes.data(), layout}; }

  DType dtype;
  Layout layout;
  std::vector<std::byte> bytes;
  std::vector<Exact> values;
};

struct Sizes {
  int64_t batch, rows, depth, columns;
};

/// Checks every element of a small result, and an even spread of a large one.
testing::AssertionResult is_product(Stack& result, Sizes sizes, const auto& a_at,
                                    const auto& b_at) {
  const int64_t step = result.layout.size() * sizes.depth > 200000 ? 97 : 1;
  for (int64_t index = result.layout.size() - 1; index >= 0; index -= step) {
    const int64_t row = index / sizes.columns;
    Exact sum = 0;
    for (int64_t k = 0; k < sizes.depth; ++k) {
      sum += a_at(row, k) * b_at(row / sizes.rows, k, index % sizes.columns);
    }
    if (!result.holds(index, sum)) {
      return testing::AssertionFailure()
             << describe(result.dtype) << ' ' << describe(result.layout.shape) << " of depth "
             << sizes.depth << " is wrong at " << index;
    }
  }
  return testing::AssertionSuccess();
}

Stack garbage(DType dtype, Sizes sizes, Form form = Form::rows) {
  Stack result(dtype, {sizes.batch, sizes.rows, sizes.columns}, form, 1);
  std::fill(result.bytes.begin(), result.bytes.end(), std::byte{0xff});  // NaN, in floats.
  return result;
}

testing::AssertionResult multiplies(DType dtype, Sizes sizes, Form a_form = Form::rows,
                                    Form b_form = Form::rows, Form result_form = Form::rows) {
  Stack a(dtype, {sizes.batch, sizes.rows, sizes.depth}, a_form, 2);
  Stack b(dtype, {sizes.batch, sizes.depth, sizes.columns}, b_form, 3);
  Stack result = garbage(dtype, sizes, result_form);
  matmul(dtype, result.matrices(), a.matrices(), b.matrices());
  return is_product(
      result, sizes, [&](int64_t row, int64_t k) { return a.values[row * sizes.depth + k]; },
      [&](int64_t matrix, int64_t k, int64_t column) {
        return b.values[(matrix * sizes.depth + k) * sizes.columns + column];
      });
}

class Matmul : public testing::Test {
 protected:
  Matmul() { set_num_threads(3); }
  ~Matmul() override { set_num_threads(previous_); }

 private:
  int previous_ = num_threads();
};

TEST_F(Matmul, TakesEveryTypeWithAnyStrides) {
  for (int index = 0; index < dtype_count; ++index) {
    for (const Sizes sizes : {Sizes{2, 2, 3, 2},
                              {1, 1, 70, 1},
                              {2, 1, 9, 35},
                              {2, 13, 9, 1},
                              {1, 9, 1, 11},
                              {2, 5, 7, 34}}) {
      for (const Form a : forms) {
        for (const Form b : forms) ASSERT_TRUE(multiplies(static_cast<DType>(index), sizes, a, b));
      }
    }
  }
}

TEST_F(Matmul, AnEmptySumIsZeroAndAnEmptyResultIsUntouched) {
  for (const DType dtype : {DType::boolean, DType::int32, DType::float16, DType::float64}) {
    for (const Sizes sizes : {Sizes{2, 3, 0, 4}, {1, 300, 0, 400}, {0, 3, 2, 4}, {2, 0, 2, 4}}) {
      EXPECT_TRUE(multiplies(dtype, sizes));
    }
  }
}

TEST_F(Matmul, LargeProductsOfEveryShapeAreSharedBetweenThreads) {
  for (const DType dtype : {DType::int16, DType::float16, DType::float32, DType::complex128}) {
    for (const Sizes sizes : {Sizes{1, 130, 530, 141},
                              {1, 1, 150001, 1},
                              {1, 3, 30011, 5},
                              {1, 601, 301, 1},
                              {1, 1, 301, 601},
                              {1, 1, 1031, 401},
                              {1, 401, 1031, 1},
                              {2, 90, 100, 110},
                              {2001, 3, 4, 5}}) {
      EXPECT_TRUE(multiplies(dtype, sizes));
      EXPECT_TRUE(multiplies(dtype, sizes, Form::strided, Form::columns, Form::columns));
    }
  }
}

TEST_F(Matmul, AMatrixTimesItsOwnTransposeFillsBothTriangles) {
  for (const DType dtype : {DType::int32, DType::float64, DType::complex64}) {
    for (const Sizes sizes : {Sizes{1, 9, 20, 9}, {1, 301, 100, 301}, {1, 6, 20000, 6}}) {
      for (const Form form : {Form::rows, Form::columns, Form::strided}) {
        Stack a(dtype, {1, sizes.rows, sizes.depth}, form, 2);
        const Layout transposed{{1, sizes.depth, sizes.rows},
                                {0, a.layout.strides[2], a.layout.strides[1]}};
        Stack result = garbage(dtype, sizes);
        matmul(dtype, result.matrices(), a.matrices(), {a.bytes.data(), transposed});
        const auto at = [&](int64_t row, int64_t k) { return a.values[row * sizes.depth + k]; };
        EXPECT_TRUE(is_product(result, sizes, at,
                               [&](int64_t, int64_t k, int64_t column) { return at(column, k); }));
      }
    }
  }
}

TEST_F(Matmul, RowsMayBeFurtherApartThan32BitsCanSay) {
  constexpr int64_t pitch = (int64_t{1} << 31) + 16;
  constexpr int64_t depth = 100;
  constexpr size_t bytes = (pitch + depth) * sizeof(float);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) GTEST_SKIP() << "no room for 8 GiB of addresses";
  std::fill_n(static_cast<float*>(memory), depth, 1);
  std::fill_n(static_cast<float*>(memory) + pitch, depth, 2);
  std::array<float, 4> result{};
  auto* base = static_cast<std::byte*>(memory);
  matmul(DType::float32, {reinterpret_cast<std::byte*>(result.data()), {{2, 2}, {8, 4}}},
         {base, {{2, depth}, {4 * pitch, 4}}}, {base, {{depth, 2}, {4, 4 * pitch}}});
  munmap(memory, bytes);
  EXPECT_EQ(result, (std::array<float, 4>{100, 200, 200, 400}));
}

TEST_F(Matmul, SeveralThreadsMayMultiplyAtOnce) {
  std::array<std::thread, 3> callers;
  for (std::thread& caller : callers) {
    caller = std::thread([] {
      for (int loop = 0; loop < 5; ++loop)
        EXPECT_TRUE(multiplies(DType::float64, {1, 150, 160, 170}));
    });
  }
  for (std::thread& caller : callers) caller.join();
}

TEST_F(Matmul, AnInterruptStopsALongProduct) {
  // Many seconds of work, on operands that take no memory.
  constexpr int64_t depth = int64_t{1} << 16;
  constexpr int64_t side = 4000;
  std::vector<int8_t> result(side * side);
  std::array<std::byte, 2> ones{std::byte{1}, std::byte{1}};
  const Host previous = host();
  host().check_interrupt = [] { throw RuntimeError("interrupted"); };
  const auto multiply = [&] {
    matmul(DType::int8, {reinterpret_cast<std::byte*>(result.data()), {{side, side}, {side, 1}}},
           {&ones[0], {{side, depth}, {0, 0}}}, {&ones[1], {{depth, side}, {0, 0}}});
  };
  EXPECT_THROW(run_unlocked(multiply), RuntimeError);
  host() = previous;
}

// ThreadSanitizer has threads of its own, and allows none in the child of a threaded process.
#ifndef __SANITIZE_THREAD__
TEST_F(Matmul, WorksInAForkedChild) {
  constexpr Sizes sizes{1, 150, 160, 170};
  ASSERT_TRUE(multiplies(DType::float32, sizes));
  EXPECT_EXIT(_exit(multiplies(DType::float32, sizes) ? 0 : 1), testing::ExitedWithCode(0), "");
}

TEST(Blas, LoadsWithoutStartingThreadsOrChangingAffinity) {
  const auto load = [] {
    cpu_set_t before;
    cpu_set_t after;
    sched_getaffinity(0, sizeof before, &before);
    Blas::get();
    sched_getaffinity(0, sizeof after, &after);
    const auto threads = std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
    _exit(threads == 1 && CPU_EQUAL(&before, &after) ? 0 : 1);
  };
  // This style starts the program afresh, so that the library is not yet loaded.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(load(), testing::ExitedWithCode(0), "");
}
#endif

}  // namespace
}  // namespace plait::cpu
