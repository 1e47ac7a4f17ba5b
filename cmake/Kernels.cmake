# Builds the SIMD steps once per instruction set, and lists their objects in PLAIT_KERNEL_OBJECTS.
# Those in steps/portable/ are ordinary sources of the library.
#
# The list runs from the lowest set to the highest, and must be linked after all other objects. Of
# an inline function that several objects share, the linker keeps the first copy, and that must be
# one that every CPU can run.

file(GLOB PLAIT_VECTOR_STEPS CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/backend/cpu/steps/*.cpp")

set(PLAIT_INSTRUCTION_SETS baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  list(APPEND PLAIT_INSTRUCTION_SETS avx2 avx512)
endif()
set(PLAIT_FLAGS_baseline "")
set(PLAIT_FLAGS_avx2 -mavx2 -mfma -mf16c)
set(PLAIT_FLAGS_avx512 ${PLAIT_FLAGS_avx2} -mavx512f -mavx512dq -mavx512bw -mavx512vl)

set(PLAIT_KERNEL_OBJECTS "")
foreach(isa IN LISTS PLAIT_INSTRUCTION_SETS)
  set(target plait_steps_${isa})
  add_library(${target} OBJECT ${PLAIT_VECTOR_STEPS})
  target_link_libraries(${target} PRIVATE plait_options)
  target_compile_definitions(${target} PRIVATE PLAIT_ISA=${isa})
  target_compile_options(${target} PRIVATE ${PLAIT_FLAGS_${isa}})
  plait_precompile(${target})
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON)
  list(APPEND PLAIT_KERNEL_OBJECTS $<TARGET_OBJECTS:${target}>)
endforeach()
