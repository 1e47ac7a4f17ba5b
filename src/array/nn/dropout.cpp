/// Dropout, and the random stream that it draws from.
///
/// A draw is a function of the seed and of its position in the stream, so it is computed in the
/// loop that uses it. Both are arrays that change in place, which `jit` reads afresh on each call.
#include <random>

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/nn/arguments.h"
#include "array/nn/nn.h"
#include "array/tracing/dry_run.h"
#include "array/tracing/tracing.h"
#include "array/views.h"
#include "array/write.h"

namespace plait::nn {
namespace {

struct RandomStream {
  Array key, position;
};

Array lasting_counter(uint64_t value) {
  Array counter = Number(value).to_array(DType::uint64);
  persist(counter);
  return counter;
}

uint64_t unpredictable_key() {
  std::random_device device;
  return std::uniform_int_distribution<uint64_t>()(device);
}

/// It is never destroyed, since that would need the engine lock at exit.
const RandomStream& random_stream() {
  static const auto* const stream =
      new RandomStream{lasting_counter(unpredictable_key()), lasting_counter(0)};
  return *stream;
}

Array draw_survivors(const Dims& shape, const Real& p) {
  const auto& [key, position] = random_stream();
  const int64_t count = element_count(shape);
  const Array offsets = arange(Number(0), Number(count), Number(1), DType::uint64);
  const Array counters = reshape(offsets, shape) + position;
  assign(position, where(0 < p, position + count, position));
  return p <= apply<"random_uniform">({key, counters});
}

}  // namespace

void seed(uint64_t key) {
  assign(random_stream().key, Number(key));
  assign(random_stream().position, Number(0));
}

Array dropout(const Array& input, const Real& p, bool training) {
  check_probability("dropout", "p", p);
  const auto [x, dtype] = widen("dropout", input);
  // A dry run must not use up any of the stream.
  if (!training || p.known() == 0 || is_hollow(x)) return as_type(x, dtype);
  return as_type(where(draw_survivors(x.shape(), p), x / p.complement(), 0), dtype);
}

}  // namespace plait::nn
