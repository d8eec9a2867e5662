# The pages' styles and scripts and the letters' templates become constants in page_files.h, so that the command needs
# no file beside it.
file(GLOB page_files CONFIGURE_DEPENDS src/report/pages/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_files})
set(constants "")
foreach(path IN LISTS page_files)
  cmake_path(GET path FILENAME name)
  string(MAKE_C_IDENTIFIER ${name} name)
  file(READ ${path} text)
  string(APPEND constants "inline constexpr const char* ${name} = R\"page(${text})page\";\n")
endforeach()
file(CONFIGURE OUTPUT generated/page_files.h @ONLY
     CONTENT "#pragma once\n\nnamespace elsewise::page_files {\n@constants@}\n")
