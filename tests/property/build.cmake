# `random_graphs` is given its back end on the command line, as `conformance` is.
add_executable(random_graphs ${CMAKE_CURRENT_LIST_DIR}/random_graphs.c)
target_link_libraries(random_graphs PRIVATE test_support ${CMAKE_DL_LIBS})
add_test(NAME random_graphs COMMAND random_graphs cpu 0 24)
add_test(NAME random_graphs_on_plugin COMMAND random_graphs $<TARGET_FILE:mirror_plugin> 0 24)
