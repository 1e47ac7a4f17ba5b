/// Works out which elements an index with arrays in it selects.
#pragma once

#include <span>
#include <variant>
#include <vector>

#include "array/indexing/indexing.h"

namespace plait {

/// One of the things between the commas: a basic item, an array of integers, or a mask.
using Selector = std::variant<IndexItem, Array>;

/// The selected elements are blocks of one shape, at places that arrays of positions give.
struct Picks {
  Layout block;                  ///< The block at which every position is 0.
  Layout picked;                 ///< The axes that the positions count along.
  std::vector<Array> positions;  ///< For each of those: int64, and in range.
  Dims shape;                    ///< What the positions broadcast to.
  int place = 0;                 ///< How many of the block's axes precede those in the result.

  /// The order, slowest first, in which NumPy visits the axes of `shape`.
  Dims order;

  Dims result_shape() const;
};

/// Raises IndexError as NumPy does.
Picks resolve_picks(const Array& array, std::span<const Selector> selectors);

}  // namespace plait
