/// What `plait.ffi` is built on: functions, objects, the registry and modules.
#include <plait/ffi/module.h>

#include <optional>
#include <string>
#include <vector>

#include "base/host.h"
#include "compile/build.h"
#include "compile/modules.h"
#include "ffi/errors.h"
#include "python/bindings.h"
#include "python/ffi/errors.h"
#include "python/ffi/function.h"
#include "python/ffi/held.h"
#include "python/ffi/objects.h"
#include "python/ffi/values.h"

namespace plait::python {
namespace {

using Words = std::vector<std::string>;

std::vector<ffi::Map> compile_module(std::string source, std::string compiler, Words flags,
                                     Words link_flags, const Words& symbols) {
  const compile::Recipe recipe{.source = std::move(source),
                               .language = compile::Language::cpp,
                               .compiler = std::move(compiler),
                               .flags = std::move(flags),
                               .link_flags = std::move(link_flags)};
  std::optional<SharedLibrary> library;
  run_unlocked([&] { library = compile::build_library(recipe).library; });
  return compile::exports_of(*std::move(library), symbols);
}

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const ffi::Error& error) {
    set_python_error(error.raw());
  }
}

}  // namespace

void define_ffi(nb::module_& module) {
  ffi::detail::translator = ffi::translate_exception;
  nb::register_exception_translator(translate_error);
  add_opaque_methods();
  define_ffi_function(module);
  define_ffi_objects(module);

  const auto define = [&module](const char* name, auto callable) {
    module.attr(name) = wrap_function(ffi::Function(name, callable, {}, {}));
  };
  define("compile_module", compile_module);
  define("find_function", ffi::find_function);
  define("list_functions", ffi::list_functions);
  define("load_module", [](const ffi::Bytes& path) { return ffi::load_module(path.data); });
  define("register_function",
         [](const std::string& name, const ffi::Function& function, bool replace) {
           ffi::register_function(name, function, replace);
         });
}

}  // namespace plait::python
