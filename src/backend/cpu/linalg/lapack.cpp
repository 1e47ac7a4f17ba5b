#include "backend/cpu/linalg/lapack.h"

#include "backend/cpu/blas.h"
#include "base/error.h"

namespace plait::cpu::linalg {

Subroutine::Subroutine(std::string_view name) {
  const Blas* const blas = Blas::get();
  function_ = blas != nullptr ? blas->find(concat(name, "_")) : nullptr;
  if (function_ == nullptr) {
    throw RuntimeError("linalg needs an OpenBLAS that includes LAPACK, to call ", name,
                       "; found: ", describe_blas());
  }
}

}  // namespace plait::cpu::linalg
