/// The partial derivatives of element-wise operations, as formulas. Forward and reverse mode both
/// evaluate these.
#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <memory>
#include <vector>

#include "ops/op.h"

namespace plait {

/// A formula in an operation's inputs and result.
struct Formula {
  enum class Kind : uint8_t { input, result, constant, call };

  Kind kind;
  int input = 0;
  std::complex<double> constant = {};  ///< Weakly typed: a float, or complex if it has to be.
  const Op* op = nullptr;              ///< Element-wise, applied with NumPy's promotion.
  std::vector<std::shared_ptr<const Formula>> operands = {};
};

/// A change `t` in input `i` changes the result by `partials[i] * t`: by its real part if the
/// result is real, and by its conjugate if the operation `conjugates`. A partial that is plainly 0,
/// 1 or -1 is a constant formula.
struct Derivative {
  std::array<std::shared_ptr<const Formula>, max_arity> partials;
  bool conjugates = false;
  bool holds_for_complex = true;

  /// What each partial reads: bit `i` for input `i`, and bit `max_arity` for the result.
  std::array<unsigned, max_arity> reads = {};
};

/// Null if the operation's definition has no `partials`. A few operations, such as `absolute`, have
/// other formulas for `complex_inputs`. All assume inputs of the type that the kernel reads.
const Derivative* derivative_of(const Op& op, bool complex_inputs = false);

}  // namespace plait
