# The conversions rely on the compiler's vectorizer, which must be free to evaluate both sides of a
# floating-point choice.
if(NOT ISONN_SANITIZE)
  set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/convert.c PROPERTIES
                              COMPILE_OPTIONS "-O3;-fno-trapping-math")
endif()
