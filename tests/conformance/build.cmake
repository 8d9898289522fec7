# `conformance` is given its back end on the command line, so it is not one of the automatic tests.
set(here ${CMAKE_CURRENT_LIST_DIR})
add_executable(conformance ${here}/conformance.c ${here}/layers_fused.c ${here}/layers_rare.c)
target_link_libraries(conformance PRIVATE test_support)

add_library(mirror_plugin MODULE ${here}/mirror_plugin.c)
target_include_directories(mirror_plugin PRIVATE ${PROJECT_SOURCE_DIR}/include)
add_dependencies(test_plugin mirror_plugin)
target_compile_definitions(test_plugin PRIVATE MIRROR_PLUGIN="$<TARGET_FILE:mirror_plugin>")

add_test(NAME conformance_of_cpu COMMAND conformance --seeds 12)
add_test(NAME conformance_of_plugin COMMAND conformance --seeds 6 --plugin $<TARGET_FILE:mirror_plugin>)
