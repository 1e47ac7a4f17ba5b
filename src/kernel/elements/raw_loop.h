/// The loop of a snippet that indexes whole arrays. It may read any of their elements, so it can't
/// fuse. It is still a node of the graph, and reads only values, so `jit` and `vmap` work.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "backend/cpu/kernels.h"
#include "backend/cpu/routine.h"
#include "kernel/elements/snippet.h"

namespace plait::kernel {

/// Each operand has one axis after the batch's. The first input's gives the length of the loop.
class RawLoop final : public cpu::Routine {
 public:
  struct Body {
    Cost cost;
    std::vector<Scope::Role> roles = {};  ///< Of the inputs.

    /// The raw output that the result starts as, and that the kernel then writes in its place.
    std::optional<size_t> result = {};

    /// It runs one row. A raw array's tile has its size as `pitch`, and a position's has its start.
    cpu::Kernel kernel = nullptr;

    /// Elements that write a raw array may write the same place, or read each other's.
    bool runs_in_order() const { return std::ranges::count(roles, Scope::Role::raw_output) > 0; }
  };

  RawLoop(std::string_view label, Body body)
      : Routine(label, static_cast<int>(body.roles.size())), body_(std::move(body)) {}

  void run(cpu::Elements result, std::span<const cpu::Elements> inputs,
           AxisMask axes) const override;
  double microseconds(cpu::Elements result, std::span<const cpu::Elements> inputs) const override;

 private:
  using Tiles = SmallVector<cpu::Tile, 8>;

  Tiles tiles_of(cpu::Elements result, std::span<const cpu::Elements> inputs,
                 int64_t example) const;
  void run_in_order(Tiles tiles, std::span<const cpu::Elements> inputs, bool is_caller) const;
  void run_part(Tiles tiles, int64_t first, int64_t count, bool is_caller) const;
  double element_microseconds() const;
  int64_t part_length() const;

  Body body_;
};

}  // namespace plait::kernel
