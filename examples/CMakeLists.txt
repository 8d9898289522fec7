# The examples, built against an installed isonn:
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build-examples
cmake_minimum_required(VERSION 3.16)
project(isonn_examples LANGUAGES C)
set(CMAKE_C_STANDARD 99)

find_path(ISONN_INCLUDE_DIR isonn/isonn.h REQUIRED)
find_library(ISONN_LIBRARY isonn REQUIRED)
find_package(PNG REQUIRED)

foreach(example build_graph camera_loop classify custom_operator stream_audio)
  add_executable(${example} ${example}.c)
  target_include_directories(${example} PRIVATE ${ISONN_INCLUDE_DIR})
  target_link_libraries(${example} PRIVATE ${ISONN_LIBRARY})
endforeach()
target_link_libraries(classify PRIVATE PNG::PNG)
