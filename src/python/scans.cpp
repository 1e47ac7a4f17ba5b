/// Running sums and products.
#include "array/scan.h"
#include "python/bindings.h"
#include "python/definitions.h"

namespace plait::python {
namespace {

using Scan = Array (*)(const Array&, const ScanOptions&);
using Axis = std::optional<int64_t>;
using Type = std::optional<DType>;

/// NumPy has an old name for each, and the Array API's, which does not flatten.
template <Scan scan>
void define_scan(nb::module_& module, std::string_view name, std::string_view doc) {
  define_both(module, concat("cum", name, "(a, axis=None, dtype=None, out=None)"), doc,
              [](const Array& array, Axis axis, Type dtype, const Output& out) {
                return out.result_of([&] { return scan(array, {axis, dtype, out.get()}); });
              });
  define_function(
      module,
      concat("cumulative_", name,
             "(x, /, *, axis=None, dtype=None, out=None, include_initial=False)"),
      doc, [](const Array& array, Axis axis, Type dtype, const Output& out, bool include_initial) {
        if (!axis && array.ndim() > 1) {
          throw ValueError("'axis' is required for an array of shape ", array.shape());
        }
        return out.result_of(
            [&] { return scan(array, {axis, dtype, out.get(), include_initial}); });
      });
}

}  // namespace

void define_scans(nb::module_& module) {
  define_scan<cumulative_sum>(module, "sum", "The running sum along an axis.");
  define_scan<cumulative_prod>(module, "prod", "The running product along an axis.");
}

}  // namespace plait::python
