#include "kernel/elements/raw_loop.h"

#include <array>

#include "base/error.h"
#include "base/host.h"
#include "base/thread_pool.h"

namespace plait::kernel {
namespace {

using Role = Scope::Role;

/// The time of one unit of `Cost`, and of loading one input.
constexpr double step_microseconds = 2.5e-4;

/// A part is long enough to be worth a thread, and short enough to let an interrupt in.
constexpr double part_microseconds = 50;

int64_t length_of(const cpu::Elements& operand) { return operand.layout.shape.back(); }

int64_t examples_in(const cpu::Elements& result) {
  return result.layout.size() / length_of(result);
}

std::byte* start_of(const cpu::Elements& operand, int64_t example) {
  const Layout& layout = operand.layout;
  int64_t offset = layout.offset;
  for (int axis = layout.ndim() - 1; axis-- > 0; example /= layout.shape[axis])
    offset += example % layout.shape[axis] * layout.strides[axis];
  return operand.base + offset;
}

}  // namespace

RawLoop::Tiles RawLoop::tiles_of(cpu::Elements result, std::span<const cpu::Elements> inputs,
                                 int64_t example) const {
  Tiles tiles;
  tiles.push_back({start_of(result, example), itemsize(result.dtype), 0});
  for (size_t i = 0; i < inputs.size(); ++i) {
    const cpu::Elements& input = inputs[i];
    const int64_t stride = length_of(input) > 1 ? input.layout.strides.back() : 0;
    PLAIT_INVARIANT(stride == 0 || stride == itemsize(input.dtype));
    const bool is_raw = body_.roles[i] == Role::raw || body_.roles[i] == Role::raw_output;
    tiles.push_back({start_of(input, example), is_raw ? 0 : stride, is_raw ? length_of(input) : 0});
  }
  return tiles;
}

void RawLoop::run_part(Tiles tiles, int64_t first, int64_t count, bool is_caller) const {
  if (is_caller) poll_interrupt();
  for (cpu::Tile& tile : tiles) tile.data += first * tile.stride;
  tiles[1].pitch = first;
  body_.kernel(tiles.data(), 1, std::min(part_length(), count - first));
}

void RawLoop::run_in_order(Tiles tiles, std::span<const cpu::Elements> inputs,
                           bool is_caller) const {
  // Inputs never change, so each raw output is a copy: in the result, or else to be thrown away.
  std::vector<std::vector<std::byte>> others(inputs.size());
  for (int i = 0; i < std::ssize(inputs); ++i) {
    if (body_.roles[i] != Role::raw_output) continue;
    const int64_t bytes = length_of(inputs[i]) * itemsize(inputs[i].dtype);
    const bool is_result = body_.result == static_cast<size_t>(i);
    others[i].resize(is_result ? 0 : bytes);
    std::byte* const copy = is_result ? tiles[0].data : others[i].data();
    std::copy_n(tiles[i + 1].data, bytes, copy);
    tiles[i + 1].data = copy;
  }
  // For a raw result, each element returns only the array's address and size.
  std::array<std::byte, sizeof(void*) + sizeof(int64_t)> unwanted;
  if (body_.result) tiles[0] = {unwanted.data(), 0, 0};
  const int64_t count = length_of(inputs[0]);
  for (int64_t first = 0; first < count; first += part_length())
    run_part(tiles, first, count, is_caller);
}

void RawLoop::run(cpu::Elements result, std::span<const cpu::Elements> inputs,
                  AxisMask /*axes*/) const {
  const int64_t count = length_of(inputs[0]);
  const int64_t parts = body_.runs_in_order() ? 1 : (count - 1) / part_length() + 1;
  const int workers = microseconds(result, inputs) > part_microseconds ? num_threads() : 1;
  parallel_for(examples_in(result) * parts, workers, [&](int64_t task, int worker) {
    Tiles tiles = tiles_of(result, inputs, task / parts);
    body_.runs_in_order()
        ? run_in_order(std::move(tiles), inputs, worker == 0)
        : run_part(std::move(tiles), task % parts * part_length(), count, worker == 0);
  });
}

double RawLoop::microseconds(cpu::Elements result, std::span<const cpu::Elements> inputs) const {
  return static_cast<double>(inputs[0].layout.size()) * element_microseconds() +
         static_cast<double>(result.layout.size()) * step_microseconds;
}

double RawLoop::element_microseconds() const {
  return (static_cast<int>(body_.cost) + arity) * step_microseconds;
}

int64_t RawLoop::part_length() const {
  return static_cast<int64_t>(part_microseconds / element_microseconds());
}

}  // namespace plait::kernel
