/// The part of CLBlast's C interface that plait uses, loaded at run time.
#pragma once

#include <cstddef>
#include <string>

#include "backend/opencl/declarations.h"
#include "base/shared_library.h"

namespace plait::opencl::clblast {

inline constexpr int row_major = 101;
inline constexpr int as_it_is = 111;
inline constexpr int transposed = 112;

/// Each matrix is a buffer, an offset and a leading dimension, and in `several` also a stride.
template <class Scalar>
struct Gemm {
  Gemm(const SharedLibrary& library, const std::string& name)
      : one(library, name), several(library, name + "StridedBatched") {}

  Entry<cl::Status(int layout, int a_form, int b_form, size_t m, size_t n, size_t k, Scalar alpha,
                   cl::Memory, size_t, size_t, cl::Memory, size_t, size_t, Scalar beta, cl::Memory,
                   size_t, size_t, cl::Queue*, cl::Event*)>
      one;
  Entry<cl::Status(int layout, int a_form, int b_form, size_t m, size_t n, size_t k, Scalar alpha,
                   cl::Memory, size_t, size_t, size_t, cl::Memory, size_t, size_t, size_t,
                   Scalar beta, cl::Memory, size_t, size_t, size_t, size_t count, cl::Queue*,
                   cl::Event*)>
      several;
};

struct Api {
  SharedLibrary library = SharedLibrary::open({"libclblast.so.1"});
  Gemm<float> float32{library, "CLBlastSgemm"};
  Gemm<double> float64{library, "CLBlastDgemm"};
};

}  // namespace plait::opencl::clblast
