/// OpenBLAS, loaded at first use. It runs on the thread that calls it, so that parallel work goes
/// through the pool and no second set of threads competes with it. `Blas::Threads` is the
/// exception.
#pragma once

#include <complex>
#include <string>
#include <tuple>
#include <type_traits>

#include "base/shared_library.h"

namespace plait::cpu {

/// The routines for one element type, as CBLAS declares them with 32-bit integers.
template <class T>
struct BlasRoutines {
  static constexpr bool is_real = std::is_floating_point_v<T>;

  // CBLAS's constants.
  static constexpr int row_major = 101;
  static constexpr int as_is = 111;
  static constexpr int transposed = 112;
  static constexpr int upper = 121;

  /// Complex factors are passed, and a complex dot product is returned, by address.
  using Factor = std::conditional_t<is_real, T, const T*>;
  using Dot = std::conditional_t<is_real, T(int n, const T* x, int x_step, const T* y, int y_step),
                                 void(int n, const T* x, int x_step, const T* y, int y_step, T*)>;

  const SharedLibrary& library;
  std::string prefix;

  Entry<Dot> dot{library, prefix + (is_real ? "dot" : "dotu_sub")};
  Entry<void(int order, int a_form, int m, int n, Factor alpha, const T* a, int a_pitch, const T* x,
             int x_step, Factor beta, T* y, int y_step)>
      gemv{library, prefix + "gemv"};
  Entry<void(int order, int a_form, int b_form, int m, int n, int k, Factor alpha, const T* a,
             int a_pitch, const T* b, int b_pitch, Factor beta, T* c, int c_pitch)>
      gemm{library, prefix + "gemm"};
  Entry<void(int order, int triangle, int a_form, int n, int k, Factor alpha, const T* a,
             int a_pitch, Factor beta, T* c, int c_pitch)>
      syrk{library, prefix + "syrk"};
};

class Blas {
 public:
  /// While one lives, the bundled OpenBLAS shares each call between up to `num_threads()` threads
  /// of its own. That is for LAPACK, whose jobs wait for each other and so can't be the pool's
  /// tasks. The count is global, so calls from other threads are shared too, which only slows them.
  class Threads {
   public:
    explicit Threads(const Blas& blas);
    Threads(const Threads&) = delete;
    Threads& operator=(const Threads&) = delete;
    ~Threads();

   private:
    const Blas& blas_;
  };

  /// One must live during each call. OpenBLAS maps a work buffer for each of its callers, and ends
  /// the process if it can't, so this raises MemoryError if a limit leaves no room for one.
  class Call {
   public:
    Call();
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call();

   private:
    bool is_counted_;
  };

  /// Null if the machine has no OpenBLAS. Any thread may call this, and use what it returns. Raises
  /// MemoryError, and tries again next time, if there is no room to load it.
  static const Blas* get();

  template <class T>
  const BlasRoutines<T>& routines() const {
    return std::get<BlasRoutines<T>>(routines_);
  }

  /// The address of a function, such as "dgetrf_", or null if this build has none.
  void* find(const std::string& name) const;

  /// How many of the pool's threads may call it at once.
  int max_callers() const { return max_callers_; }

  const std::string& description() const { return description_; }

 private:
  explicit Blas(SharedLibrary library);

  SharedLibrary library_;
  std::string prefix_;
  std::tuple<BlasRoutines<float>, BlasRoutines<double>, BlasRoutines<std::complex<float>>,
             BlasRoutines<std::complex<double>>>
      routines_;
  Entry<void(int)> set_threads_;
  bool is_bundled_;
  int max_callers_;
  std::string description_;
};

/// Its name, version and kernel, and whose copy it is.
std::string describe_blas();

}  // namespace plait::cpu
