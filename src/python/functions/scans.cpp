/// Running sums and products.
#include "array/functions/scan.h"
#include "python/bindings.h"
#include "python/calls/definitions.h"
#include "python/calls/error_state.h"

namespace plait::python {
namespace {

using Scan = Array (*)(const Array&, const ScanOptions&);
using Axis = std::optional<int64_t>;
using Type = std::optional<DType>;

nb::object run(Scan scan, const Array& array, const Output& out, ScanOptions options) {
  const Op& step = scan == cumulative_prod ? op<"multiply">() : op<"add">();
  return out.result_of([&] {
    return watched_fold({"accumulate", step, {array}, out.get()}, [&](const Array* target) {
      options.out = target;
      return scan(array, options);
    });
  });
}

/// NumPy has an old name for each, and the Array API's, which does not flatten.
template <Scan scan>
void define_scan(nb::module_& module, std::string_view name, std::string_view doc) {
  define_both(module, concat("cum", name, "(a, axis=None, dtype=None, out=None)"), doc,
              [](const Array& array, Axis axis, Type dtype, const Output& out) {
                return run(scan, array, out, {axis, dtype});
              });
  define_function(
      module,
      concat("cumulative_", name,
             "(x, /, *, axis=None, dtype=None, out=None, include_initial=False)"),
      doc, [](const Array& array, Axis axis, Type dtype, const Output& out, bool include_initial) {
        if (!axis && array.ndim() > 1) {
          throw ValueError("'axis' is required for an array of shape ", array.shape());
        }
        return run(scan, array, out, {axis, dtype, nullptr, include_initial});
      });
}

}  // namespace

void define_scans(nb::module_& module) {
  define_scan<cumulative_sum>(module, "sum", "The running sum along an axis.");
  define_scan<cumulative_prod>(module, "prod", "The running product along an axis.");
}

}  // namespace plait::python
