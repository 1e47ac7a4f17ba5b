# Installs the library, its headers, and the files by which `find_package(plait)` finds the target
# plait::plait. They hold only relative paths, so an installation can be moved.

target_compile_features(plait INTERFACE cxx_std_20)
install(TARGETS plait EXPORT plait
  LIBRARY DESTINATION ${PLAIT_LIBRARY_DIR}
  INCLUDES DESTINATION ${PLAIT_INCLUDE_DIR})
install(DIRECTORY include/plait DESTINATION ${PLAIT_INCLUDE_DIR})

set(package_dir ${PLAIT_LIBRARY_DIR}/cmake/plait)
install(EXPORT plait NAMESPACE plait:: FILE plaitConfig.cmake DESTINATION ${package_dir})

include(CMakePackageConfigHelpers)
write_basic_package_version_file(plaitConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/plaitConfigVersion.cmake DESTINATION ${package_dir})
