# The isonn command. All but main() is a library, which the tests link too.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
add_library(isonn_cli_parts STATIC ${sources})
target_include_directories(isonn_cli_parts PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(isonn_cli_parts PUBLIC isonn_internal)

add_executable(isonn_cli main.c)
target_link_libraries(isonn_cli PRIVATE isonn_cli_parts)
set_target_properties(isonn_cli PROPERTIES OUTPUT_NAME isonn)
install(TARGETS isonn_cli)

# A folder that needs more than its C files compiled has a build.cmake.
file(GLOB_RECURSE fragments CONFIGURE_DEPENDS build.cmake)
foreach(fragment ${fragments})
  include(${fragment})
endforeach()
