/// The extension module, `plait._core`.
#include "python/bindings.h"
#include "python/calls/dtypes.h"
#include "python/calls/error_state.h"
#include "python/calls/numpy_changes.h"
#include "python/exchange/dlpack.h"
#include "python/ndarray/flat.h"
#include "python/ndarray/remaking.h"
#include "python/transforms/capture.h"

NB_MODULE(_core, module) {
  using namespace plait::python;

  module.doc() = "The compiled part of plait. Its public names are in the plait package.";

  // The types live as long as the process, as do any arrays that are left at exit.
  nb::set_leak_warnings(false);
  import_numpy();
  numpy_changes = NumpyChanges::of_installed_version();
  install_host();

  define_ndarray(module);
  define_capture(module);
  define_compiler(module);
  define_conversions(module);
  define_creation(module);
  define_devices(module);
  define_dlpack(module);
  define_draws(module);
  define_element_kernels(module);
  define_error_state(module);
  define_exports();
  define_ffi(module);
  define_files(module);
  define_flags(module);
  define_flat(module);
  define_fourier(module);
  define_internals(module);
  define_jitted(module);
  define_joining(module);
  define_libraries(module);
  define_linalg(module);
  define_maths(module);
  define_rearranging(module);
  define_reductions(module);
  define_resize();
  define_scalars();
  define_scans(module);
  define_selection(module);
  define_signals(module);
  define_sorting(module);
  define_special(module);
  define_transforms(module);
  define_trees(module);
  define_ufuncs(module);
  define_views(module);
  define_attributes();
}
