#include "backend/cpu/searching.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "backend/cpu/lines.h"

namespace plait::cpu {
namespace {

/// Searches that take their steps together, so that their loads overlap.
constexpr int64_t batch_size = 16;

/// The order of a sort. It has no branch, since a search could not predict one.
template <class T>
bool precedes(T a, T b) {
  return static_cast<bool>(int{!(a >= b)} & int{a == a});
}

bool precedes(Float16 a, Float16 b) { return precedes(float(a), float(b)); }

template <class T>
bool precedes(std::complex<T> a, std::complex<T> b) {
  const auto nans = [](auto z) { return std::pair(std::isnan(z.real()), std::isnan(z.imag())); };
  if (nans(a) != nans(b)) return nans(a) < nans(b);
  return precedes(a.real(), b.real()) ||
         (!precedes(b.real(), a.real()) && precedes(a.imag(), b.imag()));
}

template <class T, Side side>
struct Table {
  Cursor entries;
  int64_t length;

  T operator[](int64_t index) const { return load_element<T>(entries.at(index)); }

  /// Whether `value` belongs after the entry at `index`.
  bool passes(T value, int64_t index) const {
    return side == Side::left ? precedes((*this)[index], value) : !precedes(value, (*this)[index]);
  }

  template <int64_t count>
  void bisect(int64_t* places, Cursor values) const {
    std::array<T, count> sought;
    std::array<int64_t, count> low{};
    for (int64_t i = 0; i < count; ++i) sought[i] = load_element<T>(values.at(i));
    for (int64_t rest = length; rest > 1; rest -= rest / 2) {
      const int64_t half = rest / 2;
      for (int64_t i = 0; i < count; ++i) {
        low[i] += half & -int64_t{passes(sought[i], low[i] + half)};
      }
    }
    for (int64_t i = 0; i < count; ++i) places[i] = low[i] + int64_t{passes(sought[i], low[i])};
  }

  void bisect_all(int64_t* places, Cursor values, int64_t count) const {
    int64_t i = 0;
    for (; i + batch_size <= count; i += batch_size) {
      bisect<batch_size>(places + i, {values.at(i), values.stride});
    }
    for (; i < count; ++i) bisect<1>(places + i, {values.at(i), values.stride});
  }
};

/// Guesses a value's place in a table that is evenly spaced, as a grid or a histogram's edges are.
struct Ruler {
  double origin, scale, end;

  /// NaN gets the end.
  int64_t guess(double value) const {
    const double place = (value - origin) * scale + 1;
    const double capped = place < end ? place : end;
    return static_cast<int64_t>(capped > 0 ? capped : 0);
  }
};

template <class T, Side side>
std::optional<Ruler> ruler_for(const Table<T, side>& table) {
  const auto end = static_cast<double>(table.length);
  const double origin = table[0];
  const Ruler ruler{origin, (end - 1) / (table[table.length - 1] - origin), end};
  for (int64_t i = 0; i < table.length; ++i) {
    const double error = (table[i] - origin) * ruler.scale - static_cast<double>(i);
    if (!(std::abs(error) < 1.0 / 16)) return std::nullopt;
  }
  return ruler;
}

template <class T, Side side>
void measure_all(Table<T, side> table, Ruler ruler, int64_t* places, Cursor values, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    const auto value = load_element<T>(values.at(i));
    int64_t place = ruler.guess(value);
    while (place < table.length && table.passes(value, place)) ++place;
    while (place > 0 && !table.passes(value, place - 1)) --place;
    places[i] = place;
  }
}

template <class T, Side side>
void search_line(Table<T, side> table, int64_t* places, Cursor values, int64_t length,
                 int workers) {
  if (table.length == 0) return void(std::fill_n(places, length, 0));
  if constexpr (std::is_floating_point_v<T>) {
    if (const auto ruler = length > table.length ? ruler_for(table) : std::nullopt) {
      return for_each_piece(length, workers, [&](int64_t first, int64_t count) {
        measure_all(table, *ruler, places + first, {values.at(first), values.stride}, count);
      });
    }
  }
  for_each_piece(length, workers, [&](int64_t first, int64_t count) {
    table.bisect_all(places + first, {values.at(first), values.stride}, count);
  });
}

}  // namespace

void searchsorted(Elements result, Elements tables, Elements values, Side side) {
  const int64_t length = result.layout.shape.back();
  const int64_t entries = tables.layout.shape.back();
  for_each_run_of_lines(result.layout.shape, [&](int64_t first, int64_t lines, int workers) {
    for (int64_t index = first; index < first + lines; ++index) {
      auto* const places = reinterpret_cast<int64_t*>(line_of(result, index).place);
      const Cursor table = entries > 0 ? line_of(tables, index) : Cursor{};
      const Cursor sought = line_of(values, index);
      with_type(tables.dtype, [&]<class T>(std::type_identity<T>) {
        side == Side::left
            ? search_line<T, Side::left>({table, entries}, places, sought, length, workers)
            : search_line<T, Side::right>({table, entries}, places, sought, length, workers);
      });
    }
  });
}

}  // namespace plait::cpu
