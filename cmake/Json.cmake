# Finds the headers of nlohmann-json: in the package of that name in the build's Python, or else on
# the system. Only src/io/json.cpp includes them.

find_package(Python 3.11 COMPONENTS Interpreter QUIET)
set(json_package "")
if(Python_Interpreter_FOUND)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c
      "import importlib.metadata as m; print(m.distribution('nlohmann-json').locate_file('nlohmann_json'))"
    OUTPUT_VARIABLE json_package OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()

# Not cached, since pip's isolated environment is gone by the next build.
find_path(json_include nlohmann/json.hpp HINTS ${json_package}/include NO_CACHE)
if(NOT json_include)
  message(FATAL_ERROR "plait needs nlohmann-json: install the system's package (nlohmann-json3-dev "
    "on Debian), or run `pip install nlohmann-json`")
endif()
message(STATUS "JSON: nlohmann-json in ${json_include}")

# The compiler warns of nothing in a system folder, but naming one of its own would reorder them.
if(NOT json_include IN_LIST CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
  set_source_files_properties(src/io/json.cpp PROPERTIES COMPILE_OPTIONS "-isystem;${json_include}")
endif()
