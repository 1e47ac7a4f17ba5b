/// Joins arrays into a new one, and splits one into views.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "array/array.h"

namespace plait {

/// The keyword arguments of NumPy's joins.
struct JoinOptions {
  const Array* out = nullptr;
  std::optional<DType> dtype = {};
  Casting casting = Casting::same_kind;
};

// Each join returns `*options.out` if there is one.

/// Along an axis that the pieces have. If none is given, they are flattened.
Array concatenate(std::span<const Array> pieces, std::optional<int64_t> axis = 0,
                  const JoinOptions& options = {});

/// Along a new axis.
Array stack(std::span<const Array> pieces, int64_t axis = 0, const JoinOptions& options = {});

/// Side by side, and one above another. Pieces with too few axes gain leading ones.
Array hstack(std::span<const Array> pieces, const JoinOptions& options = {});
Array vstack(std::span<const Array> pieces, const JoinOptions& options = {});

/// The slices that lie between successive `cuts` along an axis.
std::vector<Array> split_at(const Array& array, std::span<const int64_t> cuts, int64_t axis);

/// `count` slices, the first of which may be one longer than the last. `split` needs them equal.
std::vector<Array> array_split(const Array& array, int64_t count, int64_t axis);
std::vector<Array> split(const Array& array, int64_t count, int64_t axis);

/// What lies at each position along an axis.
std::vector<Array> unstack(const Array& array, int64_t axis);

}  // namespace plait
