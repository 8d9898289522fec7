# Keeps a Release library small.

# Gives Release options to the sources under src/ that match FILES, and not EXCEPT.
function(isonn_release_options)
  cmake_parse_arguments("" "" "" "OPTIONS;FILES;EXCEPT" ${ARGN})
  list(TRANSFORM _FILES PREPEND ${PROJECT_SOURCE_DIR}/src/)
  list(TRANSFORM _EXCEPT PREPEND ${PROJECT_SOURCE_DIR}/src/)
  file(GLOB_RECURSE sources ${_FILES})
  set(exceptions)
  if(_EXCEPT)
    file(GLOB_RECURSE exceptions ${_EXCEPT})
  endif()
  list(REMOVE_ITEM sources "" ${exceptions})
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
        runtime/specialize.c base/file.c base/library.c base/mapping.c base/processor.c
  EXCEPT backends/cpu/depthwise.c backends/cpu/panels.c backends/cpu/weights.c
         backends/cpu/winograd.c backends/opencl/lower/weights.c
         backends/opencl/lower/winograd.c ir/shape.c ir/type.c ir/ops/convert.c ir/ops/move.c
         ir/ops/resize.c ir/ops/unary*.c ir/ops/window.c quantize/measure.c
         quantize/statistics.c quantize/weights.c)

# The portable tier, where nearly every processor has a better one.
if(CMAKE_SIZEOF_VOID_P EQUAL 8 AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|a(md|arch|rm)64")
  isonn_release_options(OPTIONS -Os FILES kernels/portable/dots.c kernels/portable/vectors.c)
endif()

if(CMAKE_C_COMPILER_ID STREQUAL GNU)
  # Loops stay aligned. The warnings are clang-tidy's, which reads GCC's commands.
  isonn_release_options(OPTIONS -falign-functions=1 -falign-jumps=1
                                -Wno-ignored-optimization-argument -Wno-unused-command-line-argument
                        FILES backends/reference/*.c backends/cpu/*.c base/*.c ir/*.c runtime/*.c)
  # GCC would write out each vectorized loop's scalar tail up to 15 times.
  isonn_release_options(OPTIONS --param=max-completely-peel-times=4 FILES runtime/convert.c)
endif()

# C needs no unwind tables. They stay where threads start and where a run calls the application
# back, so that its backtraces are whole.
isonn_release_options(
  OPTIONS -fno-asynchronous-unwind-tables -fno-unwind-tables
  FILES *.c
  EXCEPT base/thread*.c runtime/builtin.c runtime/control.c runtime/custom.c runtime/machine.c
         runtime/observer.c runtime/run.c runtime/stage.c runtime/unplanned.c runtime/workers.c)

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
