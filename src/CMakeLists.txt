# The library, compiled once for both its shared and its static form.
find_package(Threads REQUIRED)

add_library(isonn_objects OBJECT)
target_include_directories(isonn_objects PRIVATE . ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(isonn_objects PRIVATE ISN_VERSION="${PROJECT_VERSION}")

# Adds every C file under the given folders of src/.
function(isonn_add_folders)
  foreach(folder ${ARGN})
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${folder}/*.c)
    target_sources(isonn_objects PRIVATE ${sources})
  endforeach()
endfunction()

isonn_add_folders(base ir passes plan backends/reference backends/cpu runtime)

# A folder that needs more than that has a build.cmake.
file(GLOB_RECURSE fragments CONFIGURE_DEPENDS build.cmake)
foreach(fragment ${fragments})
  include(${fragment})
endforeach()

if(NOT ISONN_AVX512)
  set_property(SOURCE backends/cpu/cpu.c APPEND PROPERTY COMPILE_DEFINITIONS ISN_WITHOUT_AVX512)
endif()

# The command needs the tools even where the shared library goes without them, so the static one
# keeps them. A program takes from it only what it calls.
set(shared_objects $<TARGET_OBJECTS:isonn_objects>)
foreach(tool codegen quantize vision)
  string(TOUPPER ISONN_${tool} option)
  if(NOT ${option})
    set(shared_objects "$<FILTER:${shared_objects},EXCLUDE,isonn_objects[.]dir/([^/]+/)?${tool}/>")
  endif()
endforeach()

add_library(isonn SHARED ${shared_objects})
add_library(isonn_static STATIC $<TARGET_OBJECTS:isonn_objects>)
add_library(isonn::isonn ALIAS isonn)
add_library(isonn::static ALIAS isonn_static)
set_target_properties(isonn PROPERTIES VERSION ${PROJECT_VERSION}
                                       SOVERSION ${PROJECT_VERSION_MAJOR} LINKER_LANGUAGE C)
set_target_properties(isonn_static PROPERTIES OUTPUT_NAME isonn EXPORT_NAME static)
foreach(library isonn isonn_static)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                               $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library} PRIVATE m Threads::Threads ${CMAKE_DL_LIBS})
endforeach()
include(${PROJECT_SOURCE_DIR}/cmake/size.cmake)

# For the command, the tests and the benchmarks, which may see past the public headers.
add_library(isonn_internal INTERFACE)
target_include_directories(isonn_internal INTERFACE .)
target_link_libraries(isonn_internal INTERFACE isonn_static m Threads::Threads)
