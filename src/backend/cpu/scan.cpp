#include "backend/cpu/scan.h"

#include "backend/cpu/arithmetic.h"
#include "backend/cpu/direct.h"

namespace plait::cpu {
namespace {

/// The operands of a sheet: `totals = combine(earlier totals, terms)`.
enum Role : uint8_t { total_role, earlier_role, term_role };

/// Along the axis of the scan, the total stays in a register.
template <class T>
void scan_along(Cursor totals, const std::byte* start, Cursor terms, int64_t count, auto combine) {
  auto total = load_element<T>(start);
  // Adding integers takes less time than counting them does.
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; ++i) {
    total = combine(total, load_element<T>(terms.at(i)));
    store_element(totals.at(i), total);
  }
}

template <class T>
void scan_across(Cursor totals, Cursor earlier, Cursor terms, int64_t count, auto combine) {
  for (int64_t i = 0; i < count; ++i) {
    const T total = combine(load_element<T>(earlier.at(i)), load_element<T>(terms.at(i)));
    store_element(totals.at(i), total);
  }
}

template <class T>
void scan_sheet(Sheet sheet, auto combine) {
  constexpr int64_t size = sizeof(T);
  const int64_t count = sheet.columns.extent;
  for (int64_t row = 0; row < sheet.rows.extent; ++row) {
    const Cursor totals = sheet.row(total_role, row);
    const Cursor earlier = sheet.row(earlier_role, row);
    const Cursor terms = sheet.row(term_role, row);
    if (sheet.columns.is_sequential) {
      scan_along<T>(totals, earlier.place, terms, count, combine);
    } else if (totals.stride == size && terms.stride == size) {
      // Strides that the compiler knows let it use vectors.
      scan_across<T>({totals.place, size}, {earlier.place, size}, {terms.place, size}, count,
                     combine);
    } else {
      scan_across<T>(totals, earlier, terms, count, combine);
    }
  }
}

void scan(Elements result, Elements array, int axis, auto combine) {
  run_scan(result, array, axis, [&](const Nest& nest) {
    with_type(result.dtype, [&]<class T>(std::type_identity<T>) {
      for_each_sheet(nest, [&](Sheet sheet) { scan_sheet<T>(sheet, combine); });
    });
  });
}

}  // namespace

void run_scan(Elements result, Elements array, int axis, FunctionRef<void(const Nest&)> finish) {
  if (result.layout.size() == 0) return;
  copy_elements(result.dtype, result.base, run_along(result.layout, axis, 0, 1), array.base,
                run_along(array.layout, axis, 0, 1));
  const int64_t count = result.layout.shape[axis] - 1;
  const Layout totals = run_along(result.layout, axis, 1, count);
  const Layout earlier = run_along(result.layout, axis, 0, count);
  const Layout terms = run_along(array.layout, axis, 1, count);
  finish({{{{result.base, totals}, {result.base, earlier}, {array.base, terms}}},
          result.layout,
          axis_bit(axis)});
}

void cumsum(Elements result, Elements array, int axis) { scan(result, array, axis, Plus()); }
void cumprod(Elements result, Elements array, int axis) { scan(result, array, axis, Times()); }

}  // namespace plait::cpu
