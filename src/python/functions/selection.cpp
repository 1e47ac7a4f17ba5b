#include "python/functions/selection.h"

#include "array/functions/triangles.h"
#include "array/indexing/advanced_indexing.h"
#include "array/indexing/nonzero.h"
#include "array/indexing/taking.h"
#include "python/bindings.h"
#include "python/calls/definitions.h"
#include "python/ndarray/selectors.h"

namespace plait::python {
namespace {

using Axis = std::optional<int64_t>;

IndexMode to_index_mode(nb::handle mode) {
  if (mode.equal(nb::str("raise"))) return IndexMode::raise;
  if (mode.equal(nb::str("wrap"))) return IndexMode::wrap;
  if (mode.equal(nb::str("clip"))) return IndexMode::clip;
  throw NotNative("the mode must be 'raise', 'wrap' or 'clip', not ", repr_of(mode));
}

}  // namespace

nb::object nonzero_tuple(const Array& array) {
  nb::list positions;
  for (Array& along_axis : nonzero(array)) positions.append(wrap(std::move(along_axis)));
  return nb::tuple(positions);
}

void define_selection(nb::module_& module) {
  define_both(
      module, "take(a, indices, axis=None, out=None, mode='raise')",
      "The elements at some positions along an axis, or in the flattened array.",
      [](const Array& array, nb::handle indices, Axis axis, const Output& out, nb::handle mode) {
        return out.result_of([&] {
          return take(array, to_array(indices, DType::int64), axis, to_index_mode(mode), out.get());
        });
      });
  define_function(module, "take_along_axis(arr, indices, axis=-1)",
                  "From each line along an axis, the elements at that line's own positions.",
                  [](const Array& array, const Array& indices, Axis axis) {
                    return take_along_axis(array, indices, axis);
                  });
  define_both(module, "nonzero(a)", "For each axis, the positions of the elements that are not 0.",
              [](const Array& array) { return nonzero_tuple(array); });
  define_function(module, "flatnonzero(a)",
                  "The positions in the flattened array of the elements that are not 0.",
                  [](const Array& array) { return flatnonzero(array); });
  define_function(module, "tril(m, k=0)", "A copy with zeros above the `k`th diagonal.",
                  [](const Array& array, int64_t diagonal) { return tril(array, diagonal); });
  define_function(module, "triu(m, k=0)", "A copy with zeros below the `k`th diagonal.",
                  [](const Array& array, int64_t diagonal) { return triu(array, diagonal); });
}

}  // namespace plait::python
