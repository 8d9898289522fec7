# Libraries that stand in for other runtimes. They see only isonn's public headers.

# A shared library with isonn inside it, which exports only the other runtime's names.
function(isonn_add_compat_library name)
  add_library(${name} SHARED ${ARGN})
  target_link_libraries(${name} PRIVATE isonn_static)
  if(NOT APPLE)
    target_link_options(${name} PRIVATE -Wl,--exclude-libs,ALL -Wl,--no-undefined)
  endif()
  install(TARGETS ${name} DESTINATION ${CMAKE_INSTALL_LIBDIR}/isonn/compat)
endfunction()

file(GLOB layers CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(layer ${layers})
  get_filename_component(folder ${layer} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
