/// The LAPACK inside OpenBLAS, for float64 and complex128.
#pragma once

#include <complex>
#include <cstddef>
#include <string_view>
#include <type_traits>

#include "backend/cpu/blas.h"

namespace plait::cpu::linalg {

/// A Fortran subroutine with at most two one-letter options, whose last argument is its status.
class Subroutine {
 public:
  /// Raises RuntimeError if the machine has no LAPACK.
  explicit Subroutine(std::string_view name);

  /// Returns the status, which is positive if the matrix defeats the routine.
  template <class... Arguments>
  int operator()(const Arguments&... arguments) const {
    return call(address_of(arguments)...);
  }

 private:
  template <class T>
  static const void* address_of(const T& argument) {
    if constexpr (std::is_pointer_v<T>) {
      return argument;
    } else {
      static_assert(std::is_same_v<T, char> || std::is_same_v<T, int> || std::is_same_v<T, double>);
      return &argument;
    }
  }

  template <class... Addresses>
  int call(Addresses... addresses) const {
    // Fortran takes the length of each string after the other arguments.
    using Signature = void(Addresses..., int* status, size_t, size_t);
    const Blas::Call room;
    int status = 0;
    reinterpret_cast<Signature*>(function_)(addresses..., &status, 1, 1);
    return status;
  }

  void* function_;
};

using Complex = std::complex<double>;

template <class T>
inline constexpr bool is_real = std::is_same_v<T, double>;

template <class T>
struct Lapack {
  /// Any thread may call this. Raises RuntimeError if the machine has no LAPACK.
  static const Lapack& get() {
    static const Lapack lapack;
    return lapack;
  }

  Subroutine getrf{is_real<T> ? "dgetrf" : "zgetrf"};
  Subroutine getrs{is_real<T> ? "dgetrs" : "zgetrs"};
  Subroutine potrf{is_real<T> ? "dpotrf" : "zpotrf"};
  Subroutine geqrf{is_real<T> ? "dgeqrf" : "zgeqrf"};
  Subroutine geqrt{is_real<T> ? "dgeqrt" : "zgeqrt"};
  Subroutine gemqrt{is_real<T> ? "dgemqrt" : "zgemqrt"};
  Subroutine ungqr{is_real<T> ? "dorgqr" : "zungqr"};
  Subroutine heevd{is_real<T> ? "dsyevd" : "zheevd"};
  Subroutine geev{is_real<T> ? "dgeev" : "zgeev"};
  Subroutine gesdd{is_real<T> ? "dgesdd" : "zgesdd"};
  Subroutine gelsd{is_real<T> ? "dgelsd" : "zgelsd"};
};

}  // namespace plait::cpu::linalg
