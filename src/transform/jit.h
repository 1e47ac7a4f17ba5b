/// Traces a function once, plans it once, and then replays its loops.
#pragma once

#include <memory>
#include <span>
#include <utility>

#include "transform/function.h"

namespace plait {

/// A function, specialised to arguments like those that it was traced with. Don't make or run one
/// while `is_transforming()`: call the function itself, so that the outer transform sees its steps.
class Compiled {
 public:
  /// Calls `function` on `arguments`. Its writes take effect, and its results go to `outputs`.
  Compiled(const ArrayFunction& function, const Arrays& arguments, Arrays& outputs);
  Compiled(Compiled&&) noexcept;
  Compiled& operator=(Compiled&&) noexcept;
  ~Compiled();

  /// Whether the arguments match the traced ones in type, shape and layout, and in how they alias
  /// each other and the arrays that the function captured.
  bool accepts(std::span<const Array> arguments) const;

  /// Whether the function made an array, wrote to it, and kept it somewhere. That is state made on
  /// first use: the next call will find it there, and do something that this trace doesn't.
  bool leaves_state() const;

  /// Does what the function would, for arguments that it accepts. Several threads may call it.
  Arrays operator()(std::span<const Array> arguments) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace plait
