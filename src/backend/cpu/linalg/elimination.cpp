/// The kernels that rest on LU and Cholesky factors.
#include <limits>
#include <utility>

#include "backend/cpu/linalg/dense.h"
#include "backend/cpu/linalg/kernels.h"
#include "backend/cpu/linalg/tiny.h"
#include "base/linalg_error.h"

namespace plait::cpu::linalg {
namespace {

template <class T>
struct SignedLogarithm {
  T sign;
  double logarithm;

  T value() const { return sign * std::exp(logarithm); }
};

template <class T>
class Lu {
 public:
  explicit Lu(int order) : order_(order), factors_(order, order), pivots_(order) {}

  /// A matrix that is repeated along the stack is factored once.
  void factor(Strided matrix) {
    if (matrix.data == source_) return;
    source_ = matrix.data;
    factors_.load(matrix);
    is_singular_ = !factor_in_place();
  }

  bool is_singular() const { return is_singular_; }

  void solve_in_place(const Dense<T>& b, int columns) const {
    if constexpr (is_real<T>) {
      if (order_ <= max_tiny_order) return tiny_solve(factors_, order_, pivots_.data(), b, columns);
    }
    lapack_.getrs('N', order_, columns, factors_.data(), factors_.pitch(), pivots_.data(), b.data(),
                  b.pitch());
  }

  SignedLogarithm<T> determinant() const {
    if (is_singular_) return {0, -std::numeric_limits<double>::infinity()};
    SignedLogarithm<T> result{1, 0};
    for (int i = 0; i < order_; ++i) {
      const T pivot = factors_(i, i);
      const double magnitude = std::abs(pivot);
      if constexpr (is_real<T>) {
        if (pivot < 0) result.sign = -result.sign;
      } else {
        result.sign *= pivot / magnitude;
      }
      if (pivots_[i] != i + 1) result.sign = -result.sign;
      result.logarithm += std::log(magnitude);
    }
    return result;
  }

  /// Makes these the factors of a regular matrix that is much nearer than rounding can tell.
  void replace_zero_pivots() {
    constexpr double negligible = 0x1p-100;
    if (!std::exchange(is_singular_, false)) return;
    double largest = 0;
    for (int j = 0; j < order_; ++j) {
      for (int i = 0; i <= j; ++i) largest = std::max(largest, std::abs(factors_(i, j)));
    }
    for (int i = 0; i < order_; ++i) {
      if (factors_(i, i) == T(0)) factors_(i, i) = negligible * (largest > 0 ? largest : 1);
    }
  }

 private:
  bool factor_in_place() const {
    if constexpr (is_real<T>) {
      if (order_ <= max_tiny_order) return tiny_lu(factors_, order_, pivots_.data());
    }
    return lapack_.getrf(order_, order_, factors_.data(), factors_.pitch(), pivots_.data()) == 0;
  }

  const Lapack<T>& lapack_ = Lapack<T>::get();
  int order_;
  Dense<T> factors_;
  Scratch<int> pivots_;
  const std::byte* source_ = nullptr;
  bool is_singular_ = false;
};

template <class T>
void solve_each(Problems& problems, IfSingular if_singular) {
  const int order = problems.rows();
  const int columns = problems.columns(1);
  Lu<T> lu(order);
  const Dense<T> x(order, columns);
  while (const Problem* problem = problems.next()) {
    lu.factor(problem->inputs[0]);
    if (!lu.is_singular()) {
      x.load(problem->inputs[1]);
      lu.solve_in_place(x, columns);
    } else if (if_singular == IfSingular::nan) {
      x.fill(std::numeric_limits<double>::quiet_NaN());
    } else {
      throw LinAlgError("Singular matrix");
    }
    Packer<T>(*problem).put(x, order, columns);
  }
}

template <class T>
void determine_each(Problems& problems, bool as_logarithm) {
  Lu<T> lu(problems.rows());
  while (const Problem* problem = problems.next()) {
    lu.factor(problem->inputs[0]);
    const SignedLogarithm<T> determinant = lu.determinant();
    Packer<T> packer(*problem);
    packer.put(as_logarithm ? determinant.sign : determinant.value());
    if (as_logarithm) packer.put(determinant.logarithm);
  }
}

/// A small pivot spoils the inverse and the determinant by factors that cancel.
template <class T>
void adjugate_each(Problems& problems) {
  const int order = problems.rows();
  Lu<T> lu(order);
  const Dense<T> inverse(order, order);
  while (const Problem* problem = problems.next()) {
    lu.factor(problem->inputs[0]);
    lu.replace_zero_pivots();
    inverse.set_identity();
    lu.solve_in_place(inverse, order);
    const T determinant = lu.determinant().value();
    const auto element = [&](int64_t i, int64_t j) { return determinant * inverse(i, j); };
    Packer<T>(*problem).put(element, order, order);
  }
}

template <class T>
bool cholesky_in_place(const Dense<T>& a, int order) {
  if constexpr (is_real<T>) {
    if (order <= max_tiny_order) return tiny_cholesky(a, order);
  }
  return Lapack<T>::get().potrf('L', order, a.data(), a.pitch()) == 0;
}

template <class T>
void cholesky_each(Problems& problems) {
  const int order = problems.rows();
  const Dense<T> a(order, order);
  while (const Problem* problem = problems.next()) {
    a.load(problem->inputs[0]);
    if (!cholesky_in_place(a, order)) throw LinAlgError("Matrix is not positive definite");
    for (int column = 1; column < order; ++column) std::fill_n(&a(0, column), column, T(0));
    Packer<T>(*problem).put(a, order, order);
  }
}

}  // namespace

void solve(Problems& problems, IfSingular if_singular) {
  (problems.is_complex() ? solve_each<Complex> : solve_each<double>)(problems, if_singular);
}

void det(Problems& problems) {
  (problems.is_complex() ? determine_each<Complex> : determine_each<double>)(problems, false);
}

void slogdet(Problems& problems) {
  (problems.is_complex() ? determine_each<Complex> : determine_each<double>)(problems, true);
}

void adjugate(Problems& problems) {
  (problems.is_complex() ? adjugate_each<Complex> : adjugate_each<double>)(problems);
}

void cholesky(Problems& problems) {
  (problems.is_complex() ? cholesky_each<Complex> : cholesky_each<double>)(problems);
}

}  // namespace plait::cpu::linalg
