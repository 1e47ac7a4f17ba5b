# Much of a file's compile time goes on headers and templates that its neighbours use too, so the
# sanitizers' builds join the sources of each folder. Other builds don't, so that an edit stays cheap.

# Files repeat these names by convention, so any that has one is compiled alone.
set(PLAIT_REPEATED_NAMES " (registered|fork_handler|layer|definitions\\[\\]) =")

function(plait_join_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    file(STRINGS ${source} repeated REGEX "^[^ ].*${PLAIT_REPEATED_NAMES}")
    if(NOT repeated)
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(RELATIVE_PATH folder)
      string(MAKE_C_IDENTIFIER ${folder} group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()
