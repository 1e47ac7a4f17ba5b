/// Reverse and forward differentiation.
///
/// The gradient of a real result `L` with respect to a complex `z = x + iy` is `dL/dx + i dL/dy`,
/// so that `z - step * gradient` descends.
#pragma once

#include <memory>
#include <utility>

#include "transform/function.h"

namespace plait {

/// A function's outputs at one point, and the linear map that approximates it there.
class Linearization {
 public:
  /// Runs `function` once, on copies of `inputs`. Raises TypeError for an input that is not
  /// floating or complex.
  Linearization(const ArrayFunction& function, const Arrays& inputs);
  Linearization(Linearization&&) noexcept;
  Linearization& operator=(Linearization&&) noexcept;
  ~Linearization();

  const Arrays& outputs() const { return outputs_; }

  // Both may be called many times, and inside other transforms. They raise ValueError for a wrong
  // count or shape, and cast to the right type. An integer or bool output's cotangent is ignored,
  // and its tangent is zeros. Their results fuse best once the linearization is gone.

  /// From a cotangent for each output to one for each input.
  Arrays pull_back(const Arrays& cotangents) const;

  /// From a tangent for each input to one for each output.
  Arrays push_forward(const Arrays& tangents) const;

 private:
  struct Record;
  std::unique_ptr<Record> record_;
  Arrays outputs_;
};

/// The same values, as constants for every derivative.
Array stop_gradient(const Array& array);

/// From residuals and a cotangent for each output, to a cotangent for each input. Those for inputs
/// that aren't floating or complex are ignored.
using Backward = std::function<Arrays(const Arrays& residuals, const Arrays& cotangents)>;

struct Forward {
  Arrays outputs;
  Arrays residuals;
  Backward backward;
};

/// Calls `plain`, unless an input is being differentiated. Then it calls `forward`, which sees the
/// inputs as constants of the innermost derivative, and that derivative follows `backward`.
Arrays custom_vjp(const ArrayFunction& plain, const std::function<Forward(const Arrays&)>& forward,
                  const Arrays& inputs);

}  // namespace plait
