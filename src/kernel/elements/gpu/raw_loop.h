/// The loop of a snippet that indexes whole arrays, on a GPU. See kernel/elements/raw_loop.h.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backend/cpu/routine.h"
#include "backend/gpu/opaque/operand.h"
#include "kernel/elements/gpu/function.h"
#include "kernel/elements/gpu/raw_writes.h"

namespace plait::kernel {

/// Where several elements store to one place, the last must win. So the loop runs twice: first each
/// element only claims its places, by its turn, and then it stores to those that it has won.
class DeviceRawLoop final : public cpu::Routine {
 public:
  DeviceRawLoop(const gpu::Traits& traits, const Snippet& snippet, const Scope& scope,
                std::string_view result);

  const std::string& label() const { return function_.label(); }

  /// Raises CompileError.
  void compile(gpu::Gpu& gpu);

  /// Tells GPUs how to run it. From then on it must last as long as the process.
  const Op& attached();

  // Its operands are never in main memory.
  void run(cpu::Elements result, std::span<const cpu::Elements> inputs,
           AxisMask axes) const override;
  double microseconds(cpu::Elements result, std::span<const cpu::Elements> inputs) const override;

 private:
  using Operands = std::vector<gpu::Operand>;

  struct Input {
    Scope::Role role;
    DType dtype;
    bool is_result;
    bool is_contested;

    bool is_raw() const { return role == Scope::Role::raw || role == Scope::Role::raw_output; }
  };

  std::string source(gpu::Dialect dialect) const;
  void queue(gpu::Gpu& gpu, const gpu::Operand& result, std::span<const gpu::Operand> inputs) const;
  void launch(gpu::Gpu& gpu, const Operands& operands, int64_t count, int64_t share,
              bool claims) const;

  std::string name_;
  std::optional<ParallelWrites> writes_;
  DeviceFunction function_;
  std::vector<Input> inputs_;
  std::optional<DType> result_;  ///< Nothing if the result is raw.
  const gpu::Kernel* kernel_ = nullptr;
};

}  // namespace plait::kernel
