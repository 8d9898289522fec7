# `opencl_api` needs a driver and builds kernels, so CI runs it, and not the automatic tests.
if(ISONN_HAS_OPENCL)
  add_executable(opencl_api ${CMAKE_CURRENT_LIST_DIR}/opencl_api.c)
  target_compile_options(opencl_api PRIVATE -idirafter ${OPENCL_INCLUDE_DIR})
  target_link_libraries(opencl_api PRIVATE test_support)
endif()
