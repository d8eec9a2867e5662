# Compiles the sources of neighbouring layers as one unit. Parsing the standard headers again for every small file took
# most of the time of a build, and of clang-tidy. -DELSEWISE_UNITY=OFF compiles each file alone.
option(ELSEWISE_UNITY "Compile neighbouring layers as one unit" ON)

# Puts the sources under some folders of src/ into one unit.
function(unite name)
  list(TRANSFORM ARGN REPLACE "(.+)" "src/\\1/*.cpp")
  file(GLOB_RECURSE sources ${ARGN})
  foreach(source IN LISTS sources)
    # A Highway source includes itself once for each SIMD target, so it stays alone.
    file(STRINGS ${source} includes_itself REGEX "hwy/foreach_target.h")
    if(NOT includes_itself)
      # Clang's analyzer follows included sources only if the unit's name has this word.
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP UnifiedSource_${name})
    endif()
  endforeach()
endfunction()
