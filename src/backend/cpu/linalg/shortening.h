/// Replaces a tall matrix with the triangle of its QR factorisation. LAPACK's drivers begin so too,
/// but with a routine that passes over a whole panel for each column. This one halves its panels
/// recursively, and so spends its time in matrix products.
#pragma once

#include <algorithm>
#include <optional>

#include "backend/cpu/linalg/dense.h"

namespace plait::cpu::linalg {

template <class T>
class Shortening {
 public:
  /// Nothing, unless a matrix of this shape gains by it. `widest` is the most columns that will be
  /// multiplied by `q`.
  static std::optional<Shortening> of(int rows, int columns, int widest) {
    constexpr int fewest_columns = 16;
    constexpr int64_t fewest_elements = 1 << 15;
    const bool gains = rows / 2 >= columns && columns >= fewest_columns &&
                       int64_t{rows} * columns >= fewest_elements;
    return gains ? std::optional(Shortening(rows, columns, widest)) : std::nullopt;
  }

  /// Whether it is finite, and neither so large nor so small that a driver would scale it.
  static bool is_moderate(const Dense<T>& a) {
    return !a.any_of([](T x) { return !(size_of(x) < largest); }) &&
           a.any_of([](T x) { return size_of(x) > 1 / largest; });
  }

  /// Leaves reflections in `a`. Returns false, having done nothing, unless it is moderate.
  bool factor(const Dense<T>& a) const {
    if (!is_moderate(a)) return false;
    Lapack<T>::get().geqrt(rows_, columns_, panel(), a.data(), a.pitch(), factors_.data(),
                           factors_.pitch(), work_.data());
    for_each_in_tiles(columns_, columns_,
                      [&](int64_t i, int64_t j) { triangle_(i, j) = i <= j ? a(i, j) : T(0); });
    return true;
  }

  const Dense<T>& triangle() const { return triangle_; }

  // These overwrite the first `width` columns of `x`. `a` is as `factor` left it.
  void multiply_by_q(const Dense<T>& a, const Dense<T>& x, int width) const {
    reflect('N', a, x, width);
  }
  void multiply_by_adjoint_q(const Dense<T>& a, const Dense<T>& x, int width) const {
    reflect(is_real<T> ? 'T' : 'C', a, x, width);
  }

 private:
  static constexpr int widest_panel = 32;
  static constexpr double largest = 1e130;

  Shortening(int rows, int columns, int widest)
      : rows_(rows),
        columns_(columns),
        triangle_(columns, columns),
        factors_(panel(), columns),
        work_(int64_t{panel()} * std::max(columns, widest)) {}

  static double size_of(T x) { return std::abs(std::real(x)) + std::abs(std::imag(x)); }

  int panel() const { return std::min(widest_panel, columns_); }

  void reflect(char form, const Dense<T>& a, const Dense<T>& x, int width) const {
    Lapack<T>::get().gemqrt('L', form, rows_, width, columns_, panel(), a.data(), a.pitch(),
                            factors_.data(), factors_.pitch(), x.data(), x.pitch(), work_.data());
  }

  int rows_, columns_;
  Dense<T> triangle_, factors_;
  Scratch<T> work_;
};

}  // namespace plait::cpu::linalg
