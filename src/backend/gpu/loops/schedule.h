/// How a loop's indices are shared among threads.
///
/// The last axis is counted in *packs* of `width` neighbours, which a thread moves as one vector. A
/// thread works on a *tile* of a few packs at a time, which lie far enough apart that neighbouring
/// threads touch neighbouring memory. The threads that share one fold, or one whole row, are its
/// *lanes*.
#pragma once

#include <cstdint>

#include "backend/gpu/loops/job.h"
#include "backend/gpu/traits.h"

namespace plait::gpu {

enum class Form : uint8_t {
  elements,  ///< Nothing is folded, and each thread has one tile.
  across,    ///< The last axis is folded. A fold's lanes are neighbours.
  down,      ///< Only other axes are folded. Neighbours work for neighbouring results.
  rows,      ///< A row's lanes hold all of it in their tiles. Any fold goes down those, row by row.
};

struct Schedule {
  Form form;
  int threads;  ///< In a block. It is a power of two, as are `width` and `lanes`.
  int width = 1;
  int packs = 1;  ///< In a tile.
  int lanes = 1;

  /// If more than 1, each fold is shared among this many sets of lanes, whose results are left for
  /// another loop to fold.
  int64_t parts = 1;

  /// Whether the code for each pack is written out, which is what keeps a tile in registers.
  bool unrolls = true;

  int fold_lanes() const { return form == Form::rows ? 1 : lanes; }
};

/// The order of a fold depends on the loop's shape and steps, and never on where its memory lies.
Schedule choose_schedule(const Job& job, const Traits& traits);

}  // namespace plait::gpu
