# Each test_*.c, in any folder here, is one cmocka program. support/ is linked into all of them.
if(CMAKE_CROSSCOMPILING)
  add_subdirectory(cross)
  return()
endif()

find_path(CMOCKA_INCLUDE_DIR cmocka.h REQUIRED)
find_library(CMOCKA_LIBRARY cmocka REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC . ${CMOCKA_INCLUDE_DIR})
target_link_libraries(test_support PUBLIC isonn_internal ${CMOCKA_LIBRARY})
target_compile_definitions(test_support PUBLIC PROJECT_DIR="${PROJECT_SOURCE_DIR}")

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS test_*.c)
foreach(source ${test_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# A folder whose tests need more than that has a build.cmake.
file(GLOB_RECURSE fragments CONFIGURE_DEPENDS build.cmake)
foreach(fragment ${fragments})
  include(${fragment})
endforeach()
