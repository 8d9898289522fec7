# The examples are compiled here too, so that the linters see them and they cannot fall behind.
file(GLOB example_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.c)
find_package(PNG QUIET)
if(PNG_FOUND)
  add_library(example_objects OBJECT ${example_sources})
  target_link_libraries(example_objects PRIVATE isonn_static PNG::PNG)
endif()
