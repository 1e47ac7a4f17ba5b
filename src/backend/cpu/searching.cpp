#include "backend/cpu/searching.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>

#include "backend/cpu/lines.h"

namespace plait::cpu {
namespace {

/// Searches that take their steps together, so that their loads overlap.
constexpr int64_t batch_size = 16;

/// The order of a sort, in which NaN comes last.
template <class T>
bool precedes(T a, T b) {
  return a < b || (a == a && b != b);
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

  /// Whether `value` belongs after the entry at `index`. For a float, which must not be NaN, it is
  /// one comparison, so that a search needs no branch.
  bool passes(T value, int64_t index) const {
    const T entry = (*this)[index];
    if constexpr (std::is_floating_point_v<T>) {
      return side == Side::left ? entry < value : entry <= value;
    }
    return side == Side::left ? precedes(entry, value) : !precedes(value, entry);
  }

  /// Corrects the place that `passes` led to, if the value is NaN.
  int64_t mind_nan(T value, int64_t place) const {
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isnan(value)) [[unlikely]] {
        if (side == Side::right) return length;
        const T infinity = std::numeric_limits<T>::infinity();
        return Table<T, Side::right>{entries, length}.bisect(std::array{infinity})[0];
      }
    }
    return place;
  }

  template <size_t count>
  std::array<int64_t, count> bisect(const std::array<T, count>& values) const {
    std::array<int64_t, count> places{};
    for (int64_t rest = length; rest > 1; rest -= rest / 2) {
      const int64_t half = rest / 2;
#pragma GCC unroll 4
      for (size_t i = 0; i < count; ++i) {
        places[i] += half & -int64_t{passes(values[i], places[i] + half)};
      }
    }
    for (size_t i = 0; i < count; ++i) places[i] += int64_t{passes(values[i], places[i])};
    return places;
  }

  /// Takes the values in batches, and those that are left over singly.
  template <int64_t batch = batch_size>
  void bisect_all(int64_t* places, Cursor values, int64_t count) const {
    int64_t done = 0;
    for (; done + batch <= count; done += batch) {
      std::array<T, batch> sought;
      for (int64_t i = 0; i < batch; ++i) sought[i] = load_element<T>(values.at(done + i));
      const auto found = bisect(sought);
      for (int64_t i = 0; i < batch; ++i) places[done + i] = mind_nan(sought[i], found[i]);
    }
    if constexpr (batch > 1) {
      if (done < count)
        bisect_all<1>(places + done, {values.at(done), values.stride}, count - done);
    }
  }
};

/// Guesses a value's place in a table that is evenly spaced, as a grid or a histogram's edges are.
struct Ruler {
  double origin, scale, end;

  /// NaN gets the start, from which it does not move.
  int64_t guess(double value) const {
    const double place = (value - origin) * scale + 1;
    const double raised = place > 0 ? place : 0;
    return static_cast<int64_t>(raised < end ? raised : end);
  }
};

template <class T, Side side>
std::optional<Ruler> ruler_for(const Table<T, side>& table) {
  const auto end = static_cast<double>(table.length);
  const double origin = table[0];
  const Ruler ruler{origin, (end - 1) / (table[table.length - 1] - origin), end};
  if (!(ruler.scale > 0)) return std::nullopt;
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
    places[i] = table.mind_nan(value, place);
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
