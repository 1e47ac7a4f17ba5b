/// What the tests of kernels share: a fixture for each instruction set, and guarded tiles.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

#include "backend/cpu/kernels.h"

namespace plait::cpu {

class EachInstructionSet : public testing::TestWithParam<std::string_view> {
 protected:
  void SetUp() override { use_instruction_set(GetParam()); }
  void TearDown() override { use_instruction_set(before_); }

 private:
  std::string_view before_ = instruction_set();
};

/// On both sides of every vector width, and of four times each.
inline constexpr std::array<int64_t, 21> test_widths{1,  2,  3,  4,  5,  7,  8,   9,   15,  16, 17,
                                                     31, 32, 33, 63, 64, 65, 127, 256, 261, 600};

/// A misaligned tile whose allocation ends with its last element, so that a sanitizer sees a read
/// past it. The bytes before it and in its gaps hold a pattern, which shows a stray write.
class Grid {
 public:
  /// The steps between columns and between rows are counted in elements.
  Grid(DType dtype, int64_t rows, int64_t columns, int64_t column_step, int64_t row_step)
      : dtype_(dtype), rows_(rows), columns_(columns) {
    constexpr int64_t margin = 67;
    const int64_t size = itemsize(dtype);
    const int64_t across = (columns - 1) * column_step * size;
    const int64_t down = (rows - 1) * row_step * size;
    bytes_.assign(margin + std::abs(across) + std::abs(down) + size, pattern);
    const int64_t origin = margin - std::min<int64_t>(across, 0) - std::min<int64_t>(down, 0);
    tile_ = {bytes_.data() + origin, column_step * size, row_step * size};
  }

  Grid(Grid&&) = default;

  Tile tile() const { return tile_; }

  std::byte* at(int64_t row, int64_t column) const {
    return tile_.data + row * tile_.pitch + column * tile_.stride;
  }

  template <class T>
  T get(int64_t row, int64_t column) const {
    T value;
    std::memcpy(&value, at(row, column), sizeof value);
    return value;
  }

  void for_each(auto visit) const {
    for (int64_t row = 0; row < rows_; ++row) {
      for (int64_t column = 0; column < columns_; ++column) visit(row, column);
    }
  }

  void fill(auto value_at) {
    for_each([&](int64_t row, int64_t column) {
      const auto value = value_at(row, column);
      std::memcpy(at(row, column), &value, sizeof value);
    });
  }

  /// Fills with small numbers from 1 up, which no operation turns into a NaN with a payload.
  void scramble(int seed) {
    with_type(dtype_, [&]<class T>(std::type_identity<T>) {
      fill([seed](int64_t row, int64_t column) {
        const int64_t number = (seed * 5 + row * 31 + column * 17) % 23;
        return static_cast<T>(std::is_same_v<T, bool> ? number % 2 : number + 1);
      });
    });
  }

  /// The bytes of all elements, row by row.
  std::vector<std::byte> contents() const {
    const int64_t size = itemsize(dtype_);
    std::vector<std::byte> packed(rows_ * columns_ * size);
    for_each([&](int64_t row, int64_t column) {
      std::memcpy(&packed[(row * columns_ + column) * size], at(row, column), size);
    });
    return packed;
  }

  bool gaps_are_untouched() const {
    std::vector<std::byte> rest = bytes_;
    for_each([&](int64_t row, int64_t column) {
      std::fill_n(rest.begin() + (at(row, column) - bytes_.data()), itemsize(dtype_), pattern);
    });
    return std::ranges::count(rest, pattern) == std::ssize(rest);
  }

 private:
  static constexpr std::byte pattern{0xa5};

  DType dtype_;
  int64_t rows_;
  int64_t columns_;
  std::vector<std::byte> bytes_;
  Tile tile_{};
};

inline std::vector<DType> all_dtypes() {
  std::vector<DType> dtypes;
  for (const DTypeInfo& info : dtype_info) dtypes.push_back(*parse_dtype(info.name));
  return dtypes;
}

}  // namespace plait::cpu
