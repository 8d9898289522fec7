# The OpenCL back end needs Khronos's headers to build, and nothing to link.
option(ISONN_OPENCL "Build the OpenCL back end, if its headers are found" ON)
find_path(OPENCL_INCLUDE_DIR CL/cl.h)

set(opencl_dir ${CMAKE_CURRENT_LIST_DIR})
if(NOT ISONN_OPENCL OR NOT OPENCL_INCLUDE_DIR)
  message(STATUS "isonn: building without the OpenCL back end")
  target_sources(isonn_objects PRIVATE ${opencl_dir}/absent.c ${opencl_dir}/choose.c)
  set(ISONN_HAS_OPENCL OFF CACHE INTERNAL "")
  return()
endif()
set(ISONN_HAS_OPENCL ON CACHE INTERNAL "")

file(GLOB opencl_sources CONFIGURE_DEPENDS ${opencl_dir}/*.c ${opencl_dir}/lower/*.c)
list(REMOVE_ITEM opencl_sources ${opencl_dir}/absent.c)
file(GLOB opencl_kernels CONFIGURE_DEPENDS ${opencl_dir}/kernels/*)
set(opencl_texts ${CMAKE_CURRENT_BINARY_DIR}/opencl_texts.c)
add_custom_command(
  OUTPUT ${opencl_texts}
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${opencl_dir}/kernels -DOUTPUT=${opencl_texts}
          -P ${opencl_dir}/embed.cmake
  DEPENDS ${opencl_kernels} ${opencl_dir}/embed.cmake
  VERBATIM)
target_sources(isonn_objects PRIVATE ${opencl_sources} ${opencl_texts})
# Searched last, so that a cross-compiler keeps to its own C library's headers.
set_source_files_properties(${opencl_sources} PROPERTIES COMPILE_OPTIONS
                            "-idirafter;${OPENCL_INCLUDE_DIR}")
