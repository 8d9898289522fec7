# `fuzz_replay` builds with any compiler. `fuzzer` needs clang's libFuzzer: see fuzz.sh.
if(TARGET isonn_cli_parts)
  set(here ${CMAKE_CURRENT_LIST_DIR})
  add_library(fuzz_targets STATIC ${here}/targets.c ${here}/exercise.c ${here}/damage.c)
  target_link_libraries(fuzz_targets PUBLIC isonn_cli_parts test_support ${CMAKE_DL_LIBS})
  add_executable(fuzz_replay ${here}/replay.c)
  target_link_libraries(fuzz_replay PRIVATE fuzz_targets)
  add_executable(fuzzer EXCLUDE_FROM_ALL ${here}/libfuzzer.c)
  target_link_libraries(fuzzer PRIVATE fuzz_targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)

  add_executable(starve ${here}/starve.c)
  target_link_libraries(starve PRIVATE fuzz_targets)
  foreach(name isn_allocate isn_allocate_zeroed isn_region_array isn_region_buffer isn_region_copy
               isn_region_string isn_region_grow pthread_create)
    target_link_options(starve PRIVATE -Wl,--wrap=${name})
  endforeach()
  add_test(NAME starve COMMAND starve -n -t 3 ${PROJECT_SOURCE_DIR}/demo/shapes.tflite)
endif()
