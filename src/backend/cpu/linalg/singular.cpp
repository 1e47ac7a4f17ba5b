/// The kernels that rest on the singular value decomposition. LAPACK may never return from one of
/// a matrix that isn't finite, so it is given none.
#include <limits>

#include "backend/cpu/linalg/dense.h"
#include "backend/cpu/linalg/kernels.h"
#include "backend/cpu/linalg/shortening.h"
#include "base/linalg_error.h"

namespace plait::cpu::linalg {
namespace {

template <class T>
class Svd {
 public:
  Svd(int rows, int columns, Vectors vectors)
      : rows_(rows),
        columns_(columns),
        count_(std::min(rows, columns)),
        vectors_(vectors),
        a_(rows, columns),
        u_(rows, width(rows)),
        vh_(width(columns), columns),
        values_(count_),
        reals_(is_real<T> ? 0 : real_workspace()),
        integers_(int64_t{8} * count_),
        shortening_(Shortening<T>::of(rows, columns, width(rows))) {
    if (vectors != Vectors::none) check_workspace(5.0 * count_ * (count_ + 2.0), count_);
  }

  void factor(Strided source) {
    a_.load(source);
    if (count_ == 0) {
      u_.set_identity();
      vh_.set_identity();
    } else if (shortening_ && shortening_->factor(a_)) {
      u_.set_identity();
      decompose(shortening_->triangle(), columns_);
      if (vectors_ != Vectors::none) shortening_->multiply_by_q(a_, u_, width(rows_));
    } else if (a_.is_finite()) {
      decompose(a_, rows_);
    } else {
      if (a_.any_of([](T x) { return x != x; })) fail();
      constexpr double nan = std::numeric_limits<double>::quiet_NaN();
      std::fill_n(values_.data(), count_, nan);
      u_.fill(nan);
      vh_.fill(nan);
    }
  }

  void write(Packer<T> packer) const {
    packer.put(values_, count_);
    packer.put(u_, rows_, width(rows_));
    packer.put(vh_, width(columns_), columns_);
  }

 private:
  [[noreturn]] static void fail() { throw LinAlgError("SVD did not converge"); }

  int width(int extent) const {
    if (vectors_ == Vectors::none) return 0;
    return vectors_ == Vectors::complete ? extent : count_;
  }

  /// As zgesdd's documentation gives it. No query reports it.
  int64_t real_workspace() const {
    const int64_t count = count_;
    if (vectors_ == Vectors::none) return 7 * count;
    return count * std::max(5 * count + 7, 2 * (std::max(rows_, columns_) + count) + 1);
  }

  void decompose(const Dense<T>& a, int rows) {
    if (shortening_) work_ = {};  // Its size depends on the rows.
    if (with_workspaces([&] { return call(a, rows); }, work_) != 0) fail();
  }

  int call(const Dense<T>& a, int rows) const {
    const char job = vectors_ == Vectors::none ? 'N' : vectors_ == Vectors::reduced ? 'S' : 'A';
    const auto gesdd = [&](auto*... workspaces) {
      return Lapack<T>::get().gesdd(job, rows, columns_, a.data(), a.pitch(), values_.data(),
                                    u_.data(), u_.pitch(), vh_.data(), vh_.pitch(), work_.data(),
                                    work_.size(), workspaces...);
    };
    return is_real<T> ? gesdd(integers_.data()) : gesdd(reals_.data(), integers_.data());
  }

  int rows_, columns_, count_;
  Vectors vectors_;
  Dense<T> a_, u_, vh_;
  Scratch<double> values_, reals_;
  Scratch<int> integers_;
  Workspace<T> work_;
  std::optional<Shortening<T>> shortening_;
};

template <class T>
void svd_each(Problems& problems, Vectors vectors) {
  Svd<T> svd(problems.rows(), problems.columns(), vectors);
  while (const Problem* problem = problems.next()) {
    svd.factor(problem->inputs[0]);
    svd.write(Packer<T>(*problem));
  }
}

template <class T>
class LeastSquares {
 public:
  /// LAPACK needs a right-hand side, even to find only the singular values.
  LeastSquares(int rows, int columns, int sides)
      : rows_(rows),
        columns_(columns),
        sides_(sides),
        a_(rows, columns),
        x_(std::max(rows, columns), std::max(sides, 1)),
        values_(count()),
        shortening_(Shortening<T>::of(rows, columns, sides)) {}

  void solve(const Problem& problem) {
    a_.load(problem.inputs[0]);
    x_.fill(0);
    if (count() == 0) return;
    x_.load(problem.inputs[1], rows_, sides_);
    std::memcpy(&rcond_, problem.inputs[2].data, sizeof rcond_);
    const bool is_shortened =
        shortening_ && Shortening<T>::is_moderate(x_) && shortening_->factor(a_);
    if (is_shortened) shortening_->multiply_by_adjoint_q(a_, x_, sides_);
    const Dense<T>& a = is_shortened ? shortening_->triangle() : a_;
    if (!a.is_finite() || run(a, is_shortened ? columns_ : rows_) != 0) {
      throw LinAlgError("SVD did not converge in Linear Least Squares");
    }
  }

  void write(Packer<T> packer) const {
    packer.put(x_, columns_, sides_);
    packer.put(values_, count());
    packer.put(rank_);
  }

 private:
  int count() const { return std::min(rows_, columns_); }

  int run(const Dense<T>& a, int rows) {
    if (shortening_) {  // Their sizes depend on the rows.
      work_ = {};
      reals_ = {};
      integers_ = {};
    }
    const auto gelsd = [&](auto*... workspaces) {
      return Lapack<T>::get().gelsd(rows, columns_, std::max(sides_, 1), a.data(), a.pitch(),
                                    x_.data(), x_.pitch(), values_.data(), rcond_, &rank_,
                                    work_.data(), work_.size(), workspaces...);
    };
    if constexpr (is_real<T>) {
      return with_workspaces([&] { return gelsd(integers_.data()); }, work_, integers_);
    } else {
      return with_workspaces([&] { return gelsd(reals_.data(), integers_.data()); }, work_, reals_,
                             integers_);
    }
  }

  int rows_, columns_, sides_;
  Dense<T> a_, x_;
  Scratch<double> values_;
  double rcond_ = 0;
  int rank_ = 0;
  Workspace<T> work_;
  Workspace<double> reals_;
  Workspace<int> integers_;
  std::optional<Shortening<T>> shortening_;
};

template <class T>
void lstsq_each(Problems& problems) {
  LeastSquares<T> system(problems.rows(), problems.columns(), problems.columns(1));
  while (const Problem* problem = problems.next()) {
    system.solve(*problem);
    system.write(Packer<T>(*problem));
  }
}

template <class T>
void copy_each(Problems& problems) {
  const Dense<T> matrix(problems.rows(1), problems.columns(1));
  while (const Problem* problem = problems.next()) {
    matrix.load(problem->inputs[1]);
    Packer<T>(*problem).put(matrix, problems.rows(1), problems.columns(1));
  }
}

}  // namespace

void svd(Problems& problems, Vectors vectors) {
  (problems.is_complex() ? svd_each<Complex> : svd_each<double>)(problems, vectors);
}

void lstsq(Problems& problems) {
  (problems.is_complex() ? lstsq_each<Complex> : lstsq_each<double>)(problems);
}

void copy_second(Problems& problems) {
  (problems.is_complex() ? copy_each<Complex> : copy_each<double>)(problems);
}

}  // namespace plait::cpu::linalg
