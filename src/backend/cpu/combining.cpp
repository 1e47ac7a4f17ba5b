#include "backend/cpu/combining.h"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <type_traits>

#include "backend/cpu/direct.h"
#include "backend/cpu/kernels.h"
#include "backend/cpu/nest.h"
#include "backend/cpu/scan.h"

namespace plait::cpu {
namespace {

/// A row of partial results is at most this long, so that it stays in the first-level cache.
constexpr int64_t row_bytes = 1024;

/// Halving a shorter row costs more than folding it element by element.
constexpr int64_t shortest_row = 8;

/// A run up to this long is folded in less time than the kernel's calls would take.
constexpr int64_t longest_inline_run = 256;

/// Where the values of a scatter go: value `i` to `targets.at(i) + position * step`.
struct Places {
  Cursor targets;
  Cursor positions;
  int64_t step;

  std::byte* at(int64_t index) const {
    return targets.at(index) + load_element<int64_t>(positions.at(index)) * step;
  }
};

/// The loops of one operation on one type. These call its kernel for each element, and so serve
/// any.
class Steps {
 public:
  Steps(const Op& op, DType dtype)
      : kernel_(elementwise_kernel(op, dtype)),
        size_(itemsize(dtype)),
        takes_rows_in_turn_(dtype != DType::float16) {}
  virtual ~Steps() = default;

  /// Each total combines the one before, or `start`, with a term. They may all have one place.
  virtual void scan(Cursor totals, std::byte* start, Cursor terms, int64_t count) const {
    for (int64_t i = 0; i < count; start = totals.at(i++)) {
      combine(totals.at(i), start, terms.at(i), 1);
    }
  }

  virtual void scatter(Places places, Cursor values, int64_t count) const {
    for (int64_t i = 0; i < count; ++i) combine(places.at(i), places.at(i), values.at(i), 1);
  }

  /// On rows of adjacent elements.
  void combine(std::byte* result, std::byte* left, std::byte* right, int64_t count) const {
    const std::array<Tile, 3> tiles{{{result, size_, 0}, {left, size_, 0}, {right, size_, 0}}};
    kernel_(tiles.data(), 1, count);
  }

  /// Folds rows of adjacent elements into one, from the first to the last.
  void fold_down(std::byte* totals, Cursor rows, int64_t count, int64_t width) const {
    std::copy_n(rows.place, width * size_, totals);
    const int64_t batch = takes_rows_in_turn_ ? count - 1 : 1;
    for (int64_t i = 1; i < count; i += batch) {
      const std::array<Tile, 3> tiles{
          {{totals, size_, 0}, {totals, size_, 0}, {rows.at(i), size_, rows.stride}}};
      kernel_(tiles.data(), batch, width);
    }
  }

  /// Folds at least `shortest_vector_run` adjacent elements, in an order that suits vectors: as the
  /// rows of a matrix into one row, and that by halves.
  virtual void fold_in_any_order(std::byte* total, std::byte* terms, int64_t count) const {
    alignas(64) std::array<std::byte, row_bytes> room;
    std::byte* const row = room.data();
    int64_t width = std::min<int64_t>(row_bytes / size_, std::bit_floor<uint64_t>(count / 2));
    const int64_t pitch = width * size_;
    const int64_t rows = count / width;
    // Reading two rows at once would hide the order of the terms from the prefetcher.
    fold_down(row, {terms, pitch}, rows, width);
    if (count % width != 0) combine(row, row, terms + rows * pitch, count % width);
    for (; width > shortest_row; width /= 2) combine(row, row, row + width / 2 * size_, width / 2);
    scan({total, 0}, row, {row + size_, size_}, width - 1);
  }

 private:
  Kernel kernel_;
  int64_t size_;
  bool takes_rows_in_turn_;  ///< A float16 kernel widens several rows before it writes any.
};

/// For the common operations, a call would cost several times the step itself.
template <class T, class Function>
class InlineSteps final : public Steps {
 public:
  using Steps::Steps;

  void scan(Cursor totals, std::byte* start, Cursor terms, int64_t count) const override {
    auto total = load_element<T>(start);
    for (int64_t i = 0; i < count; ++i) {
      total = static_cast<T>(Function()(total, load_element<T>(terms.at(i))));
      store_element(totals.at(i), total);
    }
  }

  void scatter(Places places, Cursor values, int64_t count) const override {
    for (int64_t i = 0; i < count; ++i) {
      std::byte* const place = places.at(i);
      const auto result = Function()(load_element<T>(place), load_element<T>(values.at(i)));
      store_element(place, static_cast<T>(result));
    }
  }

  void fold_in_any_order(std::byte* total, std::byte* terms, int64_t count) const override {
    constexpr int64_t size = sizeof(T);
    constexpr int64_t width = shortest_row;
    if (count > longest_inline_run) return Steps::fold_in_any_order(total, terms, count);
    auto row = load_element<std::array<T, width>>(terms);
    const auto absorb = [](T& into, T term) { into = static_cast<T>(Function()(into, term)); };
    int64_t i = width;
    for (; i + width <= count; i += width) {
#pragma GCC unroll 8
      for (int64_t j = 0; j < width; ++j) absorb(row[j], load_element<T>(terms + (i + j) * size));
    }
    T result = row[0];
#pragma GCC unroll 8
    for (int64_t j = 1; j < width; ++j) absorb(result, row[j]);
    for (; i < count; ++i) absorb(result, load_element<T>(terms + i * size));
    store_element(total, result);
  }
};

template <class Order>
struct Extreme {
  template <class T>
  T operator()(T a, T b) const {
    // A NaN in `a` stays by itself, so only one instruction has to wait for the previous result.
    if (b != b) [[unlikely]]  // NOLINT(misc-redundant-expression)
      return b;
    return Order()(b, a) ? b : a;
  }
};

/// Narrow integers would be promoted to `int`, whose products overflow.
struct Multiply {
  template <class T>
  auto operator()(T a, T b) const {
    return static_cast<std::conditional_t<std::is_integral_v<T>, uint64_t, T>>(a) * b;
  }
};

struct LogicalXor {
  bool operator()(bool a, bool b) const { return a != b; }
};

/// Calls `use` with the quickest steps that there are.
void with_steps(const Op& op, DType dtype, FunctionRef<void(const Steps&)> use) {
  bool is_done = false;
  const auto offer = [&]<class T, class Function>(std::string_view name, T, Function) {
    if (op.name != name) return;
    use(InlineSteps<T, Function>(op, dtype));
    is_done = true;
  };
  with_type(dtype, [&]<class T>(std::type_identity<T>) {
    if constexpr (std::is_same_v<T, bool>) {
      // Any byte but 0 is true.
      offer("logical_and", uint8_t(), std::logical_and<>());
      offer("logical_or", uint8_t(), std::logical_or<>());
      offer("logical_xor", uint8_t(), LogicalXor());
    } else if constexpr (std::is_arithmetic_v<T>) {
      using Signless = typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>,
                                                   std::type_identity<T>>::type;
      offer("maximum", T(), Extreme<std::greater<>>());
      offer("minimum", T(), Extreme<std::less<>>());
      offer("add", Signless(), std::plus<>());
      offer("subtract", Signless(), std::minus<>());
      offer("multiply", Signless(), Multiply());
      if constexpr (std::is_integral_v<T>) {
        offer("bitwise_and", Signless(), std::bit_and<>());
        offer("bitwise_or", Signless(), std::bit_or<>());
        offer("bitwise_xor", Signless(), std::bit_xor<>());
      }
    }
  });
  if (!is_done) use(Steps(op, dtype));
}

/// Calls `step` with the three operands' cursors and the sheet's columns, for each row of a nest.
void for_each_row(const Op& op, DType dtype, const Nest& nest, auto step) {
  with_steps(op, dtype, [&](const Steps& steps) {
    for_each_sheet(nest, [&](Sheet sheet) {
      for (int64_t row = 0; row < sheet.rows.extent; ++row) {
        step(steps, sheet.row(0, row), sheet.row(1, row), sheet.row(2, row), sheet.columns);
      }
    });
  });
}

/// The first element of each line along an axis, `count` times.
Layout line_starts(Layout layout, int axis, int64_t count) {
  layout.strides[axis] = 0;
  layout.shape[axis] = count;
  return layout;
}

}  // namespace

void accumulate(const Op& op, Elements result, Elements array, int axis) {
  const int64_t size = itemsize(result.dtype);
  const auto step = [size](const Steps& steps, Cursor totals, Cursor earlier, Cursor terms,
                           const NestAxis& columns) {
    if (columns.is_sequential) return steps.scan(totals, earlier.place, terms, columns.extent);
    if (totals.stride == size && terms.stride == size) {
      return steps.combine(totals.place, earlier.place, terms.place, columns.extent);
    }
    for (int64_t i = 0; i < columns.extent; ++i) {
      steps.scan({totals.at(i), 0}, earlier.at(i), {terms.at(i), 0}, 1);
    }
  };
  run_scan(result, array, axis,
           [&](const Nest& nest) { for_each_row(op, result.dtype, nest, step); });
}

void fold_runs(const Op& op, Elements result, Elements array, Elements runs, int axis,
               bool any_order) {
  const Layout starts = line_starts(array.layout, axis, result.layout.shape[axis]);
  Layout spread{result.layout.shape, Dims(result.layout.ndim()), runs.layout.offset};
  spread.strides[axis] = runs.layout.strides[0];
  Nest nest{{{{result.base, result.layout}, {array.base, starts}, {runs.base, spread}}},
            result.layout};
  nest.weight =
      std::max<int64_t>(1, array.layout.shape[axis] / std::max<int64_t>(1, starts.shape[axis]));
  const int64_t stride = array.layout.strides[axis];
  const int64_t size = itemsize(array.dtype);
  const bool can_use_vectors = any_order && stride == size;
  const auto step = [&](const Steps& steps, Cursor totals, Cursor lines, Cursor bounds,
                        const NestAxis& columns) {
    if (bounds.stride == 0 && totals.stride == size && lines.stride == size &&
        columns.extent >= shortest_row) {
      const auto [begin, length] = load_element<std::array<int64_t, 2>>(bounds.place);
      return steps.fold_down(totals.place, {lines.place + begin * stride, stride}, length,
                             columns.extent);
    }
    for (int64_t i = 0; i < columns.extent; ++i) {
      const auto [begin, length] = load_element<std::array<int64_t, 2>>(bounds.at(i));
      std::byte* const first = lines.at(i) + begin * stride;
      if (length == 1) {
        copy_element(totals.at(i), first, result.dtype);
      } else if (can_use_vectors && length >= shortest_vector_run) {
        steps.fold_in_any_order(totals.at(i), first, length);
      } else {
        steps.scan({totals.at(i), 0}, first, {first + stride, stride}, length - 1);
      }
    }
  };
  for_each_row(op, result.dtype, nest, step);
}

void scatter_with(const Op& op, Elements result, Elements array, Elements positions,
                  Elements values, int axis) {
  if (result.base != array.base || !same_places(result.layout, array.layout)) {
    copy_elements(result.dtype, result.base, result.layout, array.base, array.layout);
  }
  const Layout starts = line_starts(result.layout, axis, values.layout.shape[axis]);
  const Nest nest{
      {{{values.base, values.layout}, {result.base, starts}, {positions.base, positions.layout}}},
      result.layout,
      axis_bit(axis)};
  const int64_t stride = result.layout.strides[axis];
  const auto step = [stride](const Steps& steps, Cursor terms, Cursor lines, Cursor places,
                             const NestAxis& columns) {
    steps.scatter({lines, places, stride}, terms, columns.extent);
  };
  for_each_row(op, result.dtype, nest, step);
}

}  // namespace plait::cpu
