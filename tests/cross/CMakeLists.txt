# A cross build has the target's C library and nothing else, so it builds only the kernel harness.
file(GLOB layer_sources CONFIGURE_DEPENDS ../support/layers*.c)
add_executable(test_kernels ../cpu/test_kernels.c ../support/test.c ${layer_sources})
target_include_directories(test_kernels PRIVATE . ..)
target_link_libraries(test_kernels PRIVATE isonn_internal)
add_test(NAME test_kernels COMMAND test_kernels)
