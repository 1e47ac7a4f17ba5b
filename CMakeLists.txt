cmake_minimum_required(VERSION 3.25)
project(plait VERSION 0.1.0 LANGUAGES CXX)

option(PLAIT_PYTHON "Build the Python extension, as pip always does" OFF)
option(PLAIT_TESTS "Build the C++ tests" OFF)
set(PLAIT_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

add_library(plait_options INTERFACE)
target_include_directories(plait_options INTERFACE
  ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_compile_options(plait_options INTERFACE
  -Wall -Wextra
  # Results must not depend on what the optimiser fuses, and integers wrap as NumPy's do.
  -ffp-contract=off -fwrapv
  # Nothing reads errno or the floating-point flags, and keeping them right blocks vector code.
  -fno-math-errno -fno-trapping-math
  # Small operations are a chain of short calls, which should be direct or inlined.
  $<$<PLATFORM_ID:Linux>:-fno-semantic-interposition -fno-plt>)
if(PLAIT_SANITIZE)
  target_compile_options(plait_options INTERFACE
    -fsanitize=${PLAIT_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_link_options(plait_options INTERFACE -fsanitize=${PLAIT_SANITIZE})
endif()

include(cmake/Precompiled.cmake)
include(cmake/Json.cmake)
include(cmake/Kernels.cmake)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER core_sources EXCLUDE REGEX "/src/(python(/[a-z]+)?|run|backend/cpu/steps)/[^/]*$")
find_package(Threads REQUIRED)
add_library(plait_core OBJECT ${core_sources})
target_link_libraries(plait_core PUBLIC plait_options Threads::Threads ${CMAKE_DL_LIBS})
plait_precompile(plait_core)
if(PLAIT_SANITIZE)
  include(cmake/Unity.cmake)
  plait_join_by_folder(plait_core)
endif()

# At -O2, GCC makes vector code only of loops whose length it knows.
set_source_files_properties(
  src/backend/cpu/nonzero.cpp src/backend/cpu/scan.cpp src/backend/cpu/selection.cpp
  src/backend/cpu/sorting/positions.cpp
  PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
set_source_files_properties(src/compile/recipe.cpp PROPERTIES
  COMPILE_DEFINITIONS PLAIT_VERSION="${PROJECT_VERSION}")

# The kernels come last, so that the linker keeps the portable copy of any inline function.
add_library(plait SHARED $<TARGET_OBJECTS:plait_core> ${PLAIT_KERNEL_OBJECTS})
target_link_libraries(plait
  PUBLIC $<BUILD_INTERFACE:plait_options> PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(plait PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:-Bsymbolic-functions>)

# The folders of the library and its headers, inside the package in a wheel.
if(SKBUILD)
  set(PLAIT_LIBRARY_DIR plait/lib)
  set(PLAIT_INCLUDE_DIR plait/include)
else()
  include(GNUInstallDirs)
  set(PLAIT_LIBRARY_DIR ${CMAKE_INSTALL_LIBDIR})
  set(PLAIT_INCLUDE_DIR ${CMAKE_INSTALL_INCLUDEDIR})
endif()
include(cmake/Package.cmake)
include(cmake/Blas.cmake)

if(PLAIT_PYTHON OR SKBUILD)
  include(cmake/Python.cmake)
endif()
include(cmake/Run.cmake)
if(PLAIT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
