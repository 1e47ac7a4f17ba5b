/// Fits a damped oscillation to noisy samples by gradient descent, with no Python.
///
///     cmake -S examples/fit -B build/fit -Dplait_DIR="$(python -m plait config --cmake-dir)"
///     cmake --build build/fit && build/fit/fit
#include <plait/plait.h>

#include <iostream>
#include <random>
#include <vector>

namespace np = plait;
using np::Array;

/// The parameters are the amplitude, the rate of decay and the angular frequency.
Array model(const Array& parameters, const Array& t) {
  return parameters[0] * exp(-parameters[1] * t) * cos(parameters[2] * t);
}

Array loss(const Array& parameters, const Array& t, const Array& samples) {
  return mean(square(model(parameters, t) - samples));
}

Array noise(size_t count, double deviation) {
  std::mt19937 generator(1);
  std::normal_distribution normal(0.0, deviation);
  std::vector<double> values(count);
  for (double& value : values) value = normal(generator);
  return np::array(values);
}

int main() {
  const Array t = np::linspace(0, 4, 20'000);
  const Array samples = model(np::array({2.5, 0.7, 3.0}), t) + noise(t.size(), 0.02);

  // The step writes to its first argument, and after the first call only its fused loops run.
  const auto step = np::jit([&](Array parameters, Array velocity) {
    const auto [error, gradient] = np::value_and_grad(loss)(parameters, t, samples);
    velocity *= 0.9;
    velocity -= 0.1 * gradient;
    parameters += velocity;
    return error;
  });

  const Array parameters = np::array({1.0, 1.0, 2.0});
  const Array velocity = zeros_like(parameters);
  Array error;
  for (int i = 0; i < 500; ++i) error = step(parameters, velocity);
  std::cout << "parameters: " << round(parameters, 2) << "\n";
  std::cout << "residual: " << round(sqrt(error), 2) << "\n";

  // Given the rate and the frequency, the amplitude is a linear problem, which LAPACK can check.
  const Array basis = model(parameters, t) / parameters[0];
  const Array amplitude = np::linalg::lstsq(basis(np::slice(), np::newaxis), samples).x;
  std::cout << "amplitude by least squares: " << round(amplitude, 2) << "\n";
}
