/// The compiler's exception, and what the command line and the tests ask about it and its cache.
#include "compile/compiler.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "compile/background.h"
#include "compile/cache.h"
#include "compile/cache_folder.h"
#include "python/bindings.h"
#include "python/kernels/compiler.h"

namespace plait::python {

void define_compiler(nb::module_& module) {
  using namespace compile;

  const char* const doc = "There is no compiler, or it refused the source. The message is its own.";
  compile_error_type =
      checked(PyErr_NewExceptionWithDoc("plait.CompileError", doc, PyExc_RuntimeError, nullptr))
          .release()
          .ptr();
  module.attr("CompileError") = nb::handle(compile_error_type);

  module.def("compilers_started", compilers_started);
  module.def("compiler_command",
             [] { return find_compiler(Language::c, {}, Environment::current()).command; });
  module.def("cache_folder", [] {
    return checked(PyUnicode_DecodeFSDefault(cache_folder(Environment::current()).c_str()));
  });
  module.def("cache_limit", [] { return cache_limit(Environment::current()); });
  module.def("cache_objection", [] { return objection_to(cache_folder(Environment::current())); });
  module.def("cache_use", [] {
    const CacheUse use = Cache(cache_folder(Environment::current())).use();
    return std::tuple(use.libraries, use.bytes);
  });
  module.def("clear_cache_folder", [] { Cache(cache_folder(Environment::current())).clear(); });
}

}  // namespace plait::python
