#include "backend/cpu/selection.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <tuple>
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

/// Copies from `size` to twice `size` bytes, as two moves that may overlap.
template <size_t size>
void copy_both_ends(std::byte* to, const std::byte* from, size_t bytes) {
  std::memcpy(to, from, size);
  std::memcpy(to + bytes - size, from + bytes - size, size);
}

/// A call of `memcpy` would take longer than a short row does.
[[gnu::always_inline]] inline void copy_run(std::byte* to, const std::byte* from, size_t bytes) {
  if (bytes < 8 || bytes > 64) {
    std::memcpy(to, from, bytes);
  } else if (bytes > 32) {
    copy_both_ends<32>(to, from, bytes);
  } else if (bytes > 16) {
    copy_both_ends<16>(to, from, bytes);
  } else {
    copy_both_ends<8>(to, from, bytes);
  }
}

template <class T>
[[gnu::always_inline]] inline void copy_row(Cursor to, Cursor from, int64_t count) {
  if (to.stride == size_of<T> && from.stride == size_of<T>) {
    copy_run(to.place, from.place, count * sizeof(T));
  } else if (to.stride == size_of<T> && from.stride == 0) {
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

/// How many positions ahead memory is asked for. Scattered elements arrive no faster than that.
constexpr int64_t prefetch_distance = 32;

/// Calls `visit(i, place)` with the place in `array` that each position picks. `step` is the
/// array's stride along the axis that the positions count.
[[gnu::always_inline]] inline void for_each_picked(Cursor array, Cursor positions, int64_t count,
                                                   int64_t step, const auto& visit) {
  const auto place = [=](int64_t i) {
    return array.at(i) + load_element<int64_t>(positions.at(i)) * step;
  };
  int64_t i = 0;
  for (; i < count - prefetch_distance; ++i) {
    __builtin_prefetch(place(i + prefetch_distance));
    visit(i, place(i));
  }
  for (; i < count; ++i) visit(i, place(i));
}

template <class Action>
void move_elements(Sheet sheet, int64_t step) {
  for (int64_t row = 0; row < sheet.rows.extent; ++row) {
    const Cursor listed = sheet.row(listed_role, row);
    const Cursor array = sheet.row(array_role, row);
    const Cursor positions = sheet.row(position_role, row);
    const int64_t count = sheet.columns.extent;
    const auto visit = [=](int64_t i, std::byte* picked) { Action::element(listed.at(i), picked); };
    if (array.stride == 0 && positions.stride == size_of<int64_t>) {
      // Strides that the compiler knows halve the arithmetic on addresses.
      for_each_picked({array.place, 0}, {positions.place, size_of<int64_t>}, count, step, visit);
    } else {
      for_each_picked(array, positions, count, step, visit);
    }
  }
}

/// For a sheet in which each row has one position.
template <class Action>
void move_rows(Sheet sheet, int64_t step) {
  const int64_t listed_stride = sheet.columns.strides[listed_role];
  const int64_t array_stride = sheet.columns.strides[array_role];

  // Rows that run against the array's grain share cache lines, which a narrow strip keeps at hand.
  constexpr int64_t strip_width = 32;
  const int64_t width =
      std::abs(array_stride) > std::abs(step) ? strip_width : sheet.columns.extent;
  for (int64_t left = 0; left < sheet.columns.extent; left += width) {
    const int64_t count = std::min(width, sheet.columns.extent - left);
    const Cursor listed = sheet.column(listed_role, left);
    for_each_picked(sheet.column(array_role, left), sheet.column(position_role, left),
                    sheet.rows.extent, step, [=](int64_t i, std::byte* picked) {
                      Action::row({listed.at(i), listed_stride}, {picked, array_stride}, count);
                    });
  }
}

template <class Action>
void move_sheet(Sheet sheet, int64_t step) {
  const bool has_whole_rows = sheet.columns.strides[position_role] == 0;
  has_whole_rows ? move_rows<Action>(sheet, step) : move_elements<Action>(sheet, step);
}

template <class T>
void gather_tile(const Tile* tiles, int64_t rows, int64_t columns) {
  const auto& [result, positions, array] = std::tie(tiles[0], tiles[1], tiles[2]);
  move_sheet<Fetch<T>>({{result.data, array.data, positions.data},
                        {rows, {result.pitch, array.pitch, positions.pitch}},
                        {columns, {result.stride, array.stride, positions.stride}}},
                       tiles[3].stride);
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

Kernel gather_kernel(DType dtype) {
  Kernel kernel = nullptr;
  with_size(dtype, [&]<class T>(std::type_identity<T>) { kernel = gather_tile<T>; });
  return kernel;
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
