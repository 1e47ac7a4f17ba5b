# Builds and installs the program `plait-run`, which links only the library.

file(GLOB run_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/run/*.cpp")
add_executable(plait-run ${run_sources})
target_link_libraries(plait-run PRIVATE plait)
set(origin "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>")

if(SKBUILD)
  # pip puts it in bin/, and the library in whichever of these is the packages' folder.
  set(python python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR})
  set(folders lib/${python}/site-packages lib64/${python}/site-packages
    lib/${python}/dist-packages lib/${python}t/site-packages lib/python/site-packages .)
  list(TRANSFORM folders REPLACE ".+" "${origin}/../\\0/${PLAIT_LIBRARY_DIR}")
  set_target_properties(plait-run PROPERTIES INSTALL_RPATH "${folders}" BUILD_WITH_INSTALL_RPATH ON)
  cmake_path(GET SKBUILD_SCRIPTS_DIR PARENT_PATH wheel_dir)
  # The folder is temporary, and is gone when `make build` installs again.
  install(CODE "
    if(EXISTS \"${wheel_dir}\")
      file(INSTALL \"$<TARGET_FILE:plait-run>\" TYPE PROGRAM DESTINATION \"${SKBUILD_SCRIPTS_DIR}\")
    endif()")
else()
  file(RELATIVE_PATH library_dir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(plait-run PROPERTIES INSTALL_RPATH "${origin}/${library_dir}")
  install(TARGETS plait-run)
endif()
