#include "backend/cpu/linalg/tiny.h"

#include <limits>
#include <utility>

namespace plait::cpu::linalg {
namespace {

/// The product of the first `count` elements of a row of `a` and of `vector`.
double dot(const Dense<double>& a, int row, const double* vector, int step, int count) {
  double sum = 0;
  for (int k = 0; k < count; ++k, vector += step) sum = std::fma(a(row, k), *vector, sum);
  return sum;
}

/// Divides what lies below a diagonal element by it.
void divide_below(const Dense<double>& a, int order, int column) {
  const double pivot = a(column, column);
  const bool has_reciprocal = std::abs(pivot) >= std::numeric_limits<double>::min();
  const double reciprocal = 1 / pivot;
  for (int i = column + 1; i < order; ++i) {
    a(i, column) = has_reciprocal ? a(i, column) * reciprocal : a(i, column) / pivot;
  }
}

}  // namespace

bool tiny_lu(const Dense<double>& a, int order, int* pivots) {
  bool is_regular = true;
  for (int j = 0; j < order; ++j) {
    int largest = j;
    for (int i = 0; i < order; ++i) {
      a(i, j) -= dot(a, i, &a(0, j), 1, std::min(i, j));
      if (i > j && std::abs(a(i, j)) > std::abs(a(largest, j))) largest = i;
    }
    pivots[j] = largest + 1;
    for (int k = 0; k < order; ++k) std::swap(a(j, k), a(largest, k));
    if (a(j, j) == 0) {
      is_regular = false;
    } else {
      divide_below(a, order, j);
    }
  }
  return is_regular;
}

void tiny_solve(const Dense<double>& lu, int order, const int* pivots, const Dense<double>& b,
                int columns) {
  for (int j = 0; j < columns; ++j) {
    double* const x = &b(0, j);
    for (int i = 0; i < order; ++i) {
      std::swap(x[i], x[pivots[i] - 1]);
      for (int k = 0; k < i; ++k) x[i] -= lu(i, k) * x[k];
    }
    for (int i = order - 1; i >= 0; --i) {
      for (int k = order - 1; k > i; --k) x[i] -= lu(i, k) * x[k];
      x[i] /= lu(i, i);
    }
  }
}

bool tiny_cholesky(const Dense<double>& a, int order) {
  for (int j = 0; j < order; ++j) {
    for (int i = j; i < order; ++i) a(i, j) -= dot(a, i, &a(j, 0), a.pitch(), j);
    if (a(j, j) <= 0) return false;
    a(j, j) = std::sqrt(a(j, j));
    divide_below(a, order, j);
  }
  return true;
}

}  // namespace plait::cpu::linalg
