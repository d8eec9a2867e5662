# Compiles the sources of each folder as one unit. Parsing the standard headers again for every small file took
# most of the time of a build, and of clang-tidy. -DELSEWISE_UNITY=OFF compiles each file alone.
option(ELSEWISE_UNITY "Compile each folder as one unit" ON)

function(unite_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${ELSEWISE_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    # A Highway source includes itself once for each SIMD target, so it stays alone.
    file(STRINGS ${source} includes_itself REGEX "hwy/foreach_target.h")
    if(NOT includes_itself)
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(GET folder FILENAME group)
      # Clang's analyzer follows included sources only if the unit's name has this word.
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP UnifiedSource_${group})
    endif()
  endforeach()
endfunction()
