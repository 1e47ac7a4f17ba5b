/// Runs a tape's steps again on other inputs: on a batch for `vmap`, or on a rehearsal's buffers
/// for `jit`.
#pragma once

#include <optional>

#include "base/function_ref.h"
#include "transform/tape.h"

namespace plait {

class Replay {
 public:
  /// `constant` gives the array to use for an operand that the tape's level doesn't supply.
  Replay(const Tape& tape, std::optional<int64_t> batch, FunctionRef<Array(const Edge&)> constant)
      : tape_(tape), batch_(batch), constant_(constant), images_(tape, batch) {}

  /// Gives an input its image. A trace that has one isn't run.
  void supply(const Trace* input, Array image);

  /// The tape's outputs. Those that had one storage have one again.
  Arrays run();

  /// The layout of a step's result in its image.
  Layout layout_of(const Trace& step) const { return images_.widen(step.layout, step.bytes); }

 private:
  Array operand(const Edge& edge);
  Array run_step(const Trace& step);
  Array run_update(const Trace& step);
  static Array run_custom(const Trace& step, const Arrays& operands);

  const Tape& tape_;
  std::optional<int64_t> batch_;
  FunctionRef<Array(const Edge&)> constant_;
  Images images_;
  uint64_t last_input_time_ = 0;
};

}  // namespace plait
