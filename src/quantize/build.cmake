isonn_add_folders(quantize)

# These read every activation of every sample, and rely on the compiler's vectorizer.
if(NOT ISONN_SANITIZE)
  set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/statistics.c
                              ${CMAKE_CURRENT_LIST_DIR}/weights.c PROPERTIES
                              COMPILE_OPTIONS "-O3;-fno-trapping-math")
endif()
