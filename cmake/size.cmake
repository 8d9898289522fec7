# Keeps a Release library small, at no cost to a run.

# Gives Release options to the sources under src/ that match FILES, and not EXCEPT.
function(isonn_release_options)
  cmake_parse_arguments("" "" "" "OPTIONS;FILES;EXCEPT" ${ARGN})
  list(TRANSFORM _FILES PREPEND ${PROJECT_SOURCE_DIR}/src/)
  list(TRANSFORM _EXCEPT PREPEND ${PROJECT_SOURCE_DIR}/src/)
  file(GLOB_RECURSE sources ${_FILES})
  file(GLOB_RECURSE exceptions ${_EXCEPT})
  list(REMOVE_ITEM sources ${exceptions})
  list(TRANSFORM _OPTIONS REPLACE ".+" "$<$<CONFIG:Release>:\\0>")
  set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS ${_OPTIONS})
endfunction()

# Code that only loads, plans or translates a model. The exceptions pack weights, or serve the
# reference back end for each element.
isonn_release_options(
  OPTIONS -Os
  FILES ir/*.c passes/*.c plan/*.c formats/*.c codegen/*.c quantize/*.c backends/cpu/*.c
        backends/opencl/lower/*.c runtime/attributes.c runtime/backends.c runtime/builder.c
        runtime/compile.c runtime/inspect.c runtime/load.c runtime/model.c runtime/program.c
        runtime/specialize.c
  EXCEPT backends/cpu/depthwise.c backends/cpu/panels.c backends/cpu/weights.c
         backends/cpu/winograd.c backends/opencl/lower/weights.c
         backends/opencl/lower/winograd.c ir/shape.c ir/type.c ir/ops/convert.c ir/ops/move.c
         ir/ops/resize.c ir/ops/unary*.c ir/ops/window.c quantize/measure.c
         quantize/statistics.c quantize/weights.c)

# C needs no unwind tables. They stay where threads start and where a run calls the application
# back, so that its backtraces are whole.
isonn_release_options(
  OPTIONS -fno-asynchronous-unwind-tables -fno-unwind-tables
  FILES *.c
  EXCEPT base/thread*.c runtime/*.c)

# The operator tables hold thousands of pointers. glibc reads their relocations packed since 2.36.
include(CheckCSourceCompiles)
set(CMAKE_REQUIRED_QUIET ON)
set(CMAKE_REQUIRED_LINK_OPTIONS -Wl,-z,pack-relative-relocs -Wl,--fatal-warnings)
check_c_source_compiles("#include <features.h>
                         int main(void) { return sizeof(char[__GLIBC_PREREQ(2, 36) ? 1 : -1]); }"
                        ISONN_PACKED_RELOCATIONS)
unset(CMAKE_REQUIRED_LINK_OPTIONS)
if(ISONN_PACKED_RELOCATIONS)
  target_link_options(isonn PRIVATE -Wl,-z,pack-relative-relocs)
endif()
