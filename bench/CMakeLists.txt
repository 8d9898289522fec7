# The benchmark programs.
add_executable(peak cpu/peak.c)
target_link_libraries(peak PRIVATE isonn_internal)

add_executable(overhead overhead.c)
target_link_libraries(overhead PRIVATE isonn_internal)

if(ISONN_HAS_OPENCL)
  add_executable(time_opencl opencl/time_opencl.c)
  target_compile_options(time_opencl PRIVATE -idirafter ${OPENCL_INCLUDE_DIR})
  target_link_libraries(time_opencl PRIVATE isonn_internal)
endif()

if(TARGET test_support)
  add_executable(growth growth.c)
  target_link_libraries(growth PRIVATE test_support)
endif()

if(TARGET tensorflowlite_c)
  add_executable(tflite_layer tflite_layer.c)
  target_link_libraries(tflite_layer PRIVATE isonn_internal tensorflowlite_c)
endif()
