/// Diagonals, views with any strides, and repetition.
#include <algorithm>

#include "array/functions/repeating.h"
#include "array/functions/strided.h"
#include "python/bindings.h"
#include "python/calls/definitions.h"

namespace plait::python {

void define_rearranging(nb::module_& module) {
  define_both(module, "diagonal(a, offset=0, axis1=0, axis2=1)",
              "A read-only view of a diagonal of two axes, which becomes the last axis.",
              [](const Array& array, int64_t offset, int64_t first, int64_t second) {
                return diagonal(array, offset, first, second);
              });
  define_both(module, "repeat(a, repeats, axis=None)",
              "Each element, or what lies at each position along an axis, several times running.",
              [](const Array& array, nb::handle counts, std::optional<int64_t> axis) {
                return repeat(array, to_array(counts, DType::int64), axis);
              });
  define_function(module, "_as_strided(x, shape, strides)",
                  "A view with the given strides, or None if they would split elements.",
                  [](nb::handle source, const Dims& shape, const Dims& strides) -> nb::object {
                    Array view = as_strided(ArrayArgument(source), shape, strides);
                    const int64_t width = itemsize(view.dtype());
                    const auto splits = [width](int64_t stride) { return stride % width != 0; };
                    if (std::ranges::any_of(view.strides(), splits)) return nb::none();
                    return derived_from(source, wrap(std::move(view)));
                  });
}

}  // namespace plait::python
