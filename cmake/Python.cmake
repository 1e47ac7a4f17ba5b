# Builds the extension module `plait._core`, which finds the shared library in lib/ beside it.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(
  COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT
  OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB_RECURSE python_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/python/*.cpp")
nanobind_add_module(_core NB_STATIC NOMINSIZE NB_SUPPRESS_WARNINGS ${python_sources})
target_link_libraries(_core PRIVATE plait Python::NumPy)
plait_precompile(_core <nanobind/nanobind.h>)

# Objects are made in the library and freed here, and the other way round, so both must resolve the
# free lists in base/pooled.h to one copy. GCC then objects to fields of nanobind's hidden types.
set_target_properties(_core PROPERTIES CXX_VISIBILITY_PRESET default VISIBILITY_INLINES_HIDDEN ON)
target_compile_options(_core PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-attributes>)
target_link_options(_core PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:-Bsymbolic-functions>)

set_target_properties(_core PROPERTIES
  INSTALL_RPATH "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>/lib")
install(TARGETS _core LIBRARY DESTINATION plait)
