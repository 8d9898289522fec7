isonn_add_folders(vision)
# The resampler's plain loops rely on the compiler's vectorizer.
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/resample.c PROPERTIES COMPILE_OPTIONS -O3)
