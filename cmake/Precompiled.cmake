# Parsing the standard library is a third of the time that most files take to compile, so each target
# does it once. The project's own headers are left out: an edit to one would then rebuild everything.

option(PLAIT_PRECOMPILE "Precompile the standard library's headers" ON)

set(PLAIT_STANDARD_HEADERS
  algorithm array atomic bit charconv chrono cmath complex cstring functional limits map memory mutex
  numeric optional span sstream string thread unordered_map variant vector)
list(TRANSFORM PLAIT_STANDARD_HEADERS REPLACE ".+" "<\\0>")

# Any further arguments are more headers, which come first.
function(plait_precompile target)
  if(NOT PLAIT_PRECOMPILE)
    return()
  endif()
  target_precompile_headers(${target} PRIVATE ${ARGN} ${PLAIT_STANDARD_HEADERS})
  if(CCACHE AND CMAKE_CXX_COMPILER_LAUNCHER STREQUAL CCACHE)
    # Without these ccache stores nothing that uses a precompiled header, or reads it each time.
    set(settings CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_DEPEND=1 CCACHE_INODECACHE=1)
    set_target_properties(${target} PROPERTIES CXX_COMPILER_LAUNCHER "env;${settings};${CCACHE}")
    target_compile_options(${target} PRIVATE
      $<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>
      "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
  endif()
endfunction()
