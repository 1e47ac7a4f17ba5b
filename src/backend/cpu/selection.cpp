#include "backend/cpu/selection.h"

#include <array>
#include <atomic>
#include <cstring>
#include <utility>

#include "backend/cpu/arithmetic.h"
#include "backend/cpu/nest.h"
#include "base/error.h"

namespace plait::cpu {
namespace {

template <size_t size>
using Bytes = std::array<std::byte, size>;

/// Calls `function` with a type of `dtype`'s size, for kernels that only move elements.
void with_size(DType dtype, const auto& function) {
  with_type(dtype, [&]<class T>(std::type_identity<T>) {
    function(std::type_identity<Bytes<sizeof(T)>>());
  });
}

template <class T>
constexpr int64_t size_of = sizeof(T);

/// In bytes: a shorter row is copied faster than `memcpy` is called.
constexpr int64_t shortest_block_copy = 32;

template <class T>
void copy_row(Cursor to, Cursor from, int64_t count) {
  const bool is_long = to.stride == size_of<T> && count * size_of<T> >= shortest_block_copy;
  if (is_long && from.stride == size_of<T>) {
    std::memcpy(to.place, from.place, count * sizeof(T));
  } else if (is_long && from.stride == 0) {
    const auto fill = load_element<T>(from.place);
    for (int64_t i = 0; i < count; ++i) store_element(to.place + i * size_of<T>, fill);
  } else {
    for (int64_t i = 0; i < count; ++i) std::memcpy(to.at(i), from.at(i), sizeof(T));
  }
}

template <class T>
void add_element(std::byte* to, const std::byte* from) {
  store_element(to, Plus()(load_element<T>(to), load_element<T>(from)));
}

/// The three things that can be done between a listed element, whose place follows from the loops,
/// and a picked one, whose place a position gives.
template <class T>
struct Fetch {
  static constexpr bool writes_picked = false;
  static void element(std::byte* listed, std::byte* picked) {
    std::memcpy(listed, picked, sizeof(T));
  }
  static void row(Cursor listed, Cursor picked, int64_t count) {
    copy_row<T>(listed, picked, count);
  }
};

template <class T>
struct Put {
  static constexpr bool writes_picked = true;
  static void element(std::byte* listed, std::byte* picked) {
    std::memcpy(picked, listed, sizeof(T));
  }
  static void row(Cursor listed, Cursor picked, int64_t count) {
    copy_row<T>(picked, listed, count);
  }
};

template <class T>
struct Add {
  static constexpr bool writes_picked = true;
  static void element(std::byte* listed, std::byte* picked) { add_element<T>(picked, listed); }
  static void row(Cursor listed, Cursor picked, int64_t count) {
    if (listed.stride == size_of<T> && picked.stride == size_of<T>) {
      // Strides that the compiler knows let it use vectors.
      for (int64_t i = 0; i < count; ++i) {
        element(listed.place + i * size_of<T>, picked.place + i * size_of<T>);
      }
    } else {
      for (int64_t i = 0; i < count; ++i) element(listed.at(i), picked.at(i));
    }
  }
};

/// The operands of a sheet.
enum Role : uint8_t { listed_role, array_role, position_role };

/// `step` is the array's stride along the axis that the positions count.
template <class Action>
void move_sheet(Sheet sheet, int64_t step) {
  const int64_t count = sheet.columns.extent;
  for (int64_t row = 0; row < sheet.rows.extent; ++row) {
    const Cursor listed = sheet.row(listed_role, row);
    const Cursor array = sheet.row(array_role, row);
    const Cursor positions = sheet.row(position_role, row);
    const auto distance = [&](int64_t i) { return load_element<int64_t>(positions.at(i)) * step; };
    if (positions.stride == 0) {
      Action::row(listed, {array.place + distance(0), array.stride}, count);
    } else {
      for (int64_t i = 0; i < count; ++i) Action::element(listed.at(i), array.at(i) + distance(i));
    }
  }
}

template <class Action>
void move(Elements listed, Elements array, Elements positions, int axis) {
  Layout first_along_axis = array.layout;
  const int64_t step = std::exchange(first_along_axis.strides[axis], 0);
  const Nest nest{{{{listed.base, listed.layout},
                    {array.base, first_along_axis},
                    {positions.base, positions.layout}}},
                  Action::writes_picked ? array.layout : listed.layout,
                  Action::writes_picked ? axis_bit(axis) : 0};
  for_each_sheet(nest, [step](Sheet sheet) { move_sheet<Action>(sheet, step); });
}

Nest nest_of(Elements result, Elements source) {
  const NestOperand read{source.base, source.layout};
  return {{{{result.base, result.layout}, read, read}}, result.layout};
}

void copy_unless_same(Elements result, Elements array) {
  if (result.base + result.layout.offset == array.base + array.layout.offset) return;
  with_size(result.dtype, [&]<class T>(std::type_identity<T>) {
    for_each_sheet(nest_of(result, array), [](Sheet sheet) {
      for (int64_t row = 0; row < sheet.rows.extent; ++row) {
        copy_row<T>(sheet.row(0, row), sheet.row(1, row), sheet.columns.extent);
      }
    });
  });
}

/// Returns a negative number if an index is out of range. It has no branch, and so uses vectors.
int64_t wrap_row(Cursor positions, Cursor indices, int64_t count, int64_t extent) {
  constexpr int sign_shift = 63;
  int64_t signs = 0;
  for (int64_t i = 0; i < count; ++i) {
    const auto index = load_element<int64_t>(indices.at(i));
    const int64_t position = index + (extent & (index >> sign_shift));
    signs |= position | (extent - 1 - position);
    store_element(positions.at(i), position);
  }
  return signs;
}

bool wrap_sheet(Sheet sheet, int64_t extent) {
  constexpr int64_t size = size_of<int64_t>;
  int64_t signs = 0;
  for (int64_t row = 0; row < sheet.rows.extent; ++row) {
    const Cursor to = sheet.row(0, row);
    const Cursor from = sheet.row(1, row);
    const int64_t count = sheet.columns.extent;
    signs |= to.stride == size && from.stride == size
                 ? wrap_row({to.place, size}, {from.place, size}, count, extent)
                 : wrap_row(to, from, count, extent);
  }
  return signs >= 0;
}

void report_bad_index(Sheet sheet, int64_t extent, int64_t axis) {
  for (int64_t row = 0; row < sheet.rows.extent; ++row) {
    for (int64_t i = 0; i < sheet.columns.extent; ++i) {
      const auto index = load_element<int64_t>(sheet.row(1, row).at(i));
      if (index >= -extent && index < extent) continue;
      throw IndexError("index ", index, " is out of bounds for axis ", axis, " with size ", extent);
    }
  }
}

}  // namespace

void gather(Elements result, Elements array, Elements positions, int axis) {
  with_size(result.dtype, [&]<class T>(std::type_identity<T>) {
    move<Fetch<T>>(result, array, positions, axis);
  });
}

void scatter(Elements result, Elements array, Elements positions, Elements values, int axis) {
  copy_unless_same(result, array);
  with_size(result.dtype,
            [&]<class T>(std::type_identity<T>) { move<Put<T>>(values, result, positions, axis); });
}

void scatter_add(Elements result, Elements array, Elements positions, Elements values, int axis) {
  copy_unless_same(result, array);
  with_type(result.dtype,
            [&]<class T>(std::type_identity<T>) { move<Add<T>>(values, result, positions, axis); });
}

void check_positions(Elements result, Elements indices, int64_t extent, int64_t axis) {
  Nest nest = nest_of(result, indices);
  std::atomic<bool> all_in_range = true;
  for_each_sheet(nest, [&](Sheet sheet) {
    if (!wrap_sheet(sheet, extent)) all_in_range = false;
  });
  if (all_in_range) return;

  // One thread looks again, so that the same index is reported on every run.
  nest.may_use_threads = false;
  for_each_sheet(nest, [&](Sheet sheet) { report_bad_index(sheet, extent, axis); });
  throw IndexError("the indices for axis ", axis, " changed while they were being read");
}

}  // namespace plait::cpu
