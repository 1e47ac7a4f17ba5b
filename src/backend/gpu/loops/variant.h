/// All that a kernel's source depends on. Loops that differ only in their sizes, strides, offsets
/// and constants mostly have one variant, and so share a kernel.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "backend/gpu/loops/job.h"
#include "backend/gpu/loops/schedule.h"
#include "base/small_vector.h"

namespace plait::gpu {

/// How a step's access is written.
struct Reach {
  AxisMask axes = 0;  ///< Along which it moves.
  int buffer = plan::Access::no_buffer;
  uint8_t unit = 0;  ///< The bytes that each instruction moves.
  bool is_constant = false;
  bool moves_packs = false;
  bool is_late = false;  ///< See `is_late_store`.
};

struct Variant {
  Variant(const Job& job, const Schedule& schedule);

  /// Differs wherever the source would, and is quick to make.
  std::string key() const;

  /// The loop's buffers that are in the device's memory, in the order of the kernel's parameters.
  SmallVector<int, 16> buffers() const;

  bool has_rows() const { return form == Form::rows; }

  const plan::Loop& loop;          ///< Only for its steps, and `overwrites_input`.
  SmallVector<Reach, 32> reaches;  ///< One for each step.

  Form form;
  int threads, width, packs;
  bool unrolls;
  bool has_lanes;
  bool has_parts;  ///< If so, the first axis counts them.

  int last_axis;
  AxisMask folded;
  AxisMask kept;  ///< The rest, but for padding and the axis of whole rows.

  bool is_wide;            ///< Indices and offsets take 64 bits.
  bool has_table = false;  ///< The numbers come in a buffer, since they are too many to pass.
};

}  // namespace plait::gpu
