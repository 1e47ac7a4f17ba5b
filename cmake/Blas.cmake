# Puts a private copy of OpenBLAS beside the library, from the scipy-openblas32 package of the
# build's Python. Nothing links to it: src/backend/cpu/blas.cpp loads it at first use, and turns to
# the system's OpenBLAS if it is not there.

find_package(Python 3.11 COMPONENTS Interpreter QUIET)
set(blas_script ${CMAKE_CURRENT_LIST_DIR}/copy_openblas.py)
set(blas_files "")
if(Python_Interpreter_FOUND)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${blas_script})
  execute_process(
    COMMAND ${Python_EXECUTABLE} ${blas_script} ${CMAKE_CURRENT_BINARY_DIR}
    OUTPUT_VARIABLE blas_files OUTPUT_STRIP_TRAILING_WHITESPACE
    COMMAND_ERROR_IS_FATAL ANY)
endif()

if(blas_files)
  message(STATUS "BLAS: a copy of scipy-openblas32")
  install(FILES ${blas_files} DESTINATION ${PLAIT_LIBRARY_DIR})
elseif(SKBUILD)
  message(FATAL_ERROR "A wheel must carry OpenBLAS, but ${Python_EXECUTABLE} has no scipy-openblas32")
else()
  message(STATUS "BLAS: the system's OpenBLAS, at run time")
endif()
