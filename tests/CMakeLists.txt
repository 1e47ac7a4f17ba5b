# Every *_test.cpp below this folder goes into one GoogleTest program.

include(FetchContent)
set(BUILD_GMOCK OFF)
set(INSTALL_GTEST OFF)
# The system's GoogleTest is used if there is one.
FetchContent_Declare(googletest
  GIT_REPOSITORY https://github.com/google/googletest.git
  GIT_TAG v1.15.2
  GIT_SHALLOW ON
  SYSTEM
  FIND_PACKAGE_ARGS NAMES GTest)
FetchContent_MakeAvailable(googletest)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(plait_tests main.cpp ${test_sources} fuzz/targets.cpp)
set_source_files_properties(fuzz/fuzz_test.cpp PROPERTIES
  COMPILE_DEFINITIONS PLAIT_CORPUS="${CMAKE_CURRENT_SOURCE_DIR}/fuzz/corpus")
target_include_directories(plait_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(plait_tests PRIVATE plait GTest::gtest Threads::Threads)
plait_precompile(plait_tests <gtest/gtest.h>)
add_test(NAME plait_tests COMMAND plait_tests)

# These spend minutes in their own loops if they are instrumented and not optimised.
if(PLAIT_SANITIZE)
  set_source_files_properties(backend/kernels_test.cpp backend/matmul_test.cpp PROPERTIES
    COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
endif()

# The tests of threads, with only the sources that they need, so that TSan's build is quick.
if(PLAIT_SANITIZE STREQUAL "thread")
  file(GLOB thread_sources CONFIGURE_DEPENDS ../src/base/*.cpp ../src/ffi/*.cpp
    ../src/device/*.cpp)
  add_executable(plait_thread_tests EXCLUDE_FROM_ALL ${thread_sources}
    main.cpp base/thread_pool_test.cpp device/stream_test.cpp ffi/threads_test.cpp)
  target_include_directories(plait_thread_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(plait_thread_tests PRIVATE
    plait_options GTest::gtest Threads::Threads ${CMAKE_DL_LIBS})
  plait_precompile(plait_thread_tests <gtest/gtest.h>)
endif()

# The targets of fuzz/targets.h under libFuzzer, which only Clang has.
if(PLAIT_SANITIZE MATCHES "fuzzer")
  add_executable(plait_fuzz EXCLUDE_FROM_ALL fuzz/targets.cpp fuzz/libfuzzer.cpp)
  target_include_directories(plait_fuzz PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(plait_fuzz PRIVATE plait)
  target_link_options(plait_fuzz PRIVATE -fsanitize=fuzzer)
endif()

# Rebuilding the Python package shouldn't wait for the tests.
if(SKBUILD)
  set_target_properties(plait_tests PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
