/// What tracing a function for `jit` finds out, and the program that is planned from it.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "transform/function.h"
#include "transform/program.h"

namespace plait {

struct JitPlan {
  /// A storage that the function used and didn't make.
  struct Input {
    int argument = -1;      ///< The first that views it, if any does.
    Ref<Storage> captured;  ///< Set if the function reaches it by itself.
    int64_t bytes = 0;
    Device* device = nullptr;
    int buffer = -1;
    int final_buffer = -1;  ///< Where its new contents end up, if the function writes to it.

    /// Arguments read it and nothing else touches it, so together they may lie anywhere in a
    /// storage of any size: `f(data[i])` is traced once.
    bool floats = false;

    bool is_written() const { return final_buffer >= 0; }
  };

  /// The form of an argument or of an output.
  struct View {
    Layout layout;
    DType dtype;
    bool is_writable;
    bool is_scalar;
    bool is_weak;
    int input = -1;   ///< The input that it views, or else
    int result = -1;  ///< the result that it views, or else
    std::optional<Array> constant = {};

    static View of(const Array& array);
  };

  /// A storage that the function made and returned.
  struct Result {
    int buffer;
    int64_t bytes;
    Device* device;
  };

  std::vector<Input> inputs;
  std::vector<View> arguments;
  std::vector<View> outputs;
  std::vector<Result> results;
  std::unique_ptr<Program> program;
  Device* default_device;     ///< Where the function made its new arrays.
  bool leaves_state = false;  ///< See `Compiled::leaves_state`.

  /// Calls `function`, leaves what it returns in `returned`, and plans the same work.
  JitPlan(const ArrayFunction& function, const Arrays& given, Arrays& returned);
};

}  // namespace plait
