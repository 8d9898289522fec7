# A user's project, which takes isonn from the sources at ISONN_SOURCE or else from an installation.
cmake_minimum_required(VERSION 3.16)
project(user LANGUAGES C)

if(ISONN_SOURCE)
  add_subdirectory(${ISONN_SOURCE} isonn)
else()
  find_package(isonn 0.1 REQUIRED)
endif()

foreach(library isonn static)
  add_executable(with_${library} ../../examples/custom_operator.c)
  target_link_libraries(with_${library} PRIVATE isonn::${library})
endforeach()
