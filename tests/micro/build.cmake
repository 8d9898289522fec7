# Generated code is tested by generating it: micro_cases writes seeded models, and micro_self_tests
# is built from them. The generator must be able to run here.
add_executable(micro_cases ${CMAKE_CURRENT_LIST_DIR}/generate/main.c
                           ${CMAKE_CURRENT_LIST_DIR}/generate/chains.c
                           ${CMAKE_CURRENT_LIST_DIR}/generate/layers.c)
target_link_libraries(micro_cases PRIVATE test_support)

if(NOT CMAKE_CROSSCOMPILING)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/micro_generated)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(OUTPUT ${folder}/self_tests.c
    COMMAND micro_cases ${folder} portable 0 4
    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_LIST_DIR}/firmware/self_tests.c ${folder}
    COMMAND ${CMAKE_COMMAND} -E touch ${folder}/self_tests.c
    DEPENDS micro_cases ${CMAKE_CURRENT_LIST_DIR}/firmware/self_tests.c VERBATIM)
  add_executable(micro_self_tests ${folder}/self_tests.c)
  set_target_properties(micro_self_tests PROPERTIES C_STANDARD 99)
  target_compile_options(micro_self_tests PRIVATE -O1)
  target_link_libraries(micro_self_tests PRIVATE m)
  add_test(NAME micro_self_tests COMMAND micro_self_tests)
endif()
