/// The kernels that rest on Householder reflections.
#include "backend/cpu/linalg/dense.h"
#include "backend/cpu/linalg/kernels.h"

namespace plait::cpu::linalg {
namespace {

template <class T>
class Reflections {
 public:
  /// `width` is the most columns of `q` that will be asked for.
  Reflections(int rows, int columns, int width)
      : rows_(rows), columns_(columns), matrix_(rows, std::max(columns, width)), scales_(count()) {}

  int count() const { return std::min(rows_, columns_); }
  const Dense<T>& matrix() const { return matrix_; }
  const Scratch<T>& scales() const { return scales_; }

  void factor(Strided source) {
    matrix_.load(source, rows_, columns_);
    if (count() == 0) return;
    const auto call = [&] {
      return lapack_.geqrf(rows_, columns_, matrix_.data(), matrix_.pitch(), scales_.data(),
                           factoring_.data(), factoring_.size());
    };
    with_workspaces(call, factoring_);
  }

  /// Replaces the matrix with the first columns of `q`.
  void multiply_out(int width) {
    if (count() == 0) return matrix_.set_identity();
    const auto call = [&] {
      return lapack_.ungqr(rows_, width, count(), matrix_.data(), matrix_.pitch(), scales_.data(),
                           multiplying_.data(), multiplying_.size());
    };
    with_workspaces(call, multiplying_);
  }

 private:
  const Lapack<T>& lapack_ = Lapack<T>::get();
  int rows_, columns_;
  Dense<T> matrix_;
  Scratch<T> scales_;
  Workspace<T> factoring_, multiplying_;
};

template <class T>
void qr_each(Problems& problems, Vectors vectors) {
  const int rows = problems.rows();
  const int columns = problems.columns();
  const int width = vectors == Vectors::complete ? rows : std::min(rows, columns);
  Reflections<T> reflections(rows, columns, width);
  const Dense<T>& matrix = reflections.matrix();
  while (const Problem* problem = problems.next()) {
    reflections.factor(problem->inputs[0]);
    Packer<T> packer(*problem);
    packer.put([&](int64_t i, int64_t j) { return i <= j ? matrix(i, j) : T(0); }, width, columns);
    if (vectors == Vectors::none) continue;
    reflections.multiply_out(width);
    packer.put(matrix, rows, width);
  }
}

template <class T>
void householder_each(Problems& problems) {
  Reflections<T> reflections(problems.rows(), problems.columns(), 0);
  while (const Problem* problem = problems.next()) {
    reflections.factor(problem->inputs[0]);
    Packer<T> packer(*problem);
    packer.put(reflections.matrix(), problems.rows(), problems.columns());
    packer.put(reflections.scales(), reflections.count());
  }
}

}  // namespace

void qr(Problems& problems, Vectors vectors) {
  (problems.is_complex() ? qr_each<Complex> : qr_each<double>)(problems, vectors);
}

void householder(Problems& problems) {
  (problems.is_complex() ? householder_each<Complex> : householder_each<double>)(problems);
}

}  // namespace plait::cpu::linalg
