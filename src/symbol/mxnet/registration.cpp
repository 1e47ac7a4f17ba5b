/// Puts the importer in the registry, for Python and for programs that use the C ABI.
#include "array/abi/registration.h"

#include <utility>

#include "symbol/mxnet/mxnet.h"

namespace plait::sym::mxnet {
namespace {

/// Paths are bytes, since they need not be UTF-8.
std::pair<SymbolRef, Bindings> load_files(const ffi::Bytes& graph,
                                          const std::optional<ffi::Bytes>& parameters) {
  Model model =
      load(graph.data, parameters ? std::optional<io::Path>(parameters->data) : std::nullopt);
  return {std::move(model.symbol), std::move(model.parameters)};
}

[[maybe_unused]] const bool registered = [] {
  ffi::register_function("sym.load_mxnet", load_files,
                         {.parameters = {"symbol_file", "params_file"}, .lock = ffi::Lock::held},
                         {});
  return true;
}();

}  // namespace
}  // namespace plait::sym::mxnet
