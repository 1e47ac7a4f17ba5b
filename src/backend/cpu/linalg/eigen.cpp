/// The kernels that find eigenvalues.
#include "backend/cpu/linalg/dense.h"
#include "backend/cpu/linalg/kernels.h"
#include "base/linalg_error.h"

namespace plait::cpu::linalg {
namespace {

char job_for(Vectors vectors) { return vectors == Vectors::none ? 'N' : 'V'; }

void check_convergence(int status) {
  if (status != 0) throw LinAlgError("Eigenvalues did not converge");
}

template <class T>
void eigh_each(Problems& problems, Triangle triangle, Vectors vectors) {
  const Subroutine& heevd = Lapack<T>::get().heevd;
  const char job = job_for(vectors);
  const char half = triangle == Triangle::lower ? 'L' : 'U';
  const int order = problems.rows();
  if (vectors != Vectors::none) check_workspace(2.0 * order * (order + 4.0), order);
  const Dense<T> a(order, order);
  const Scratch<double> values(order);
  Workspace<T> work;
  Workspace<double> reals;
  Workspace<int> integers;
  while (const Problem* problem = problems.next()) {
    a.load(problem->inputs[0]);
    if constexpr (is_real<T>) {
      const auto call = [&] {
        return heevd(job, half, order, a.data(), a.pitch(), values.data(), work.data(), work.size(),
                     integers.data(), integers.size());
      };
      check_convergence(with_workspaces(call, work, integers));
    } else {
      const auto call = [&] {
        return heevd(job, half, order, a.data(), a.pitch(), values.data(), work.data(), work.size(),
                     reals.data(), reals.size(), integers.data(), integers.size());
      };
      check_convergence(with_workspaces(call, work, reals, integers));
    }
    Packer<T> packer(*problem);
    packer.put(values, order);
    if (vectors != Vectors::none) packer.put(a, order, order);
  }
}

template <class T>
void load_finite(const Dense<T>& a, const Problem& problem) {
  a.load(problem.inputs[0]);
  if (!a.is_finite()) throw LinAlgError("Array must not contain infs or NaNs");
}

void real_eig_each(Problems& problems, Vectors vectors) {
  const int order = problems.rows();
  const int width = vectors == Vectors::none ? 0 : order;
  const Dense<double> a(order, order);
  const Dense<double> right(order, width);
  const Scratch<double> real(order);
  const Scratch<double> imaginary(order);
  double no_left = 0;
  Workspace<double> work;
  const auto call = [&] {
    return Lapack<double>::get().geev('N', job_for(vectors), order, a.data(), a.pitch(),
                                      real.data(), imaginary.data(), &no_left, 1, right.data(),
                                      right.pitch(), work.data(), work.size());
  };
  // Two columns hold the real and imaginary parts of a conjugate pair of vectors.
  const auto element = [&](int64_t i, int64_t j) -> Complex {
    if (imaginary[j] > 0) return {right(i, j), right(i, j + 1)};
    if (imaginary[j] < 0) return {right(i, j - 1), -right(i, j)};
    return right(i, j);
  };
  while (const Problem* problem = problems.next()) {
    load_finite(a, *problem);
    check_convergence(with_workspaces(call, work));
    Packer<Complex> packer(*problem);
    for (int i = 0; i < order; ++i) packer.put({real[i], imaginary[i]});
    packer.put(element, order, width);
  }
}

void complex_eig_each(Problems& problems, Vectors vectors) {
  const int order = problems.rows();
  const int width = vectors == Vectors::none ? 0 : order;
  const Dense<Complex> a(order, order);
  const Dense<Complex> right(order, width);
  const Scratch<Complex> values(order);
  const Scratch<double> reals(int64_t{2} * order);
  Complex no_left = 0;
  Workspace<Complex> work;
  const auto call = [&] {
    return Lapack<Complex>::get().geev('N', job_for(vectors), order, a.data(), a.pitch(),
                                       values.data(), &no_left, 1, right.data(), right.pitch(),
                                       work.data(), work.size(), reals.data());
  };
  while (const Problem* problem = problems.next()) {
    load_finite(a, *problem);
    check_convergence(with_workspaces(call, work));
    Packer<Complex> packer(*problem);
    packer.put(values, order);
    packer.put(right, order, width);
  }
}

}  // namespace

void eigh(Problems& problems, Triangle triangle, Vectors vectors) {
  (problems.is_complex() ? eigh_each<Complex> : eigh_each<double>)(problems, triangle, vectors);
}

void eig(Problems& problems, Vectors vectors) {
  (problems.is_complex() ? complex_eig_each : real_eig_each)(problems, vectors);
}

}  // namespace plait::cpu::linalg
