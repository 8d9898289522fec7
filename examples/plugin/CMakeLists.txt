# A plug-in needs isonn's one header, and links nothing of isonn's.
cmake_minimum_required(VERSION 3.16)
project(isonn_openblas LANGUAGES C)

find_path(ISONN_INCLUDE_DIR isonn/plugin.h HINTS ${CMAKE_CURRENT_LIST_DIR}/../../include REQUIRED)
find_path(CBLAS_INCLUDE_DIR cblas.h PATH_SUFFIXES openblas REQUIRED)
find_library(OPENBLAS_LIBRARY openblas REQUIRED)

add_library(isonn_openblas MODULE openblas.c)
target_include_directories(isonn_openblas PRIVATE ${ISONN_INCLUDE_DIR} ${CBLAS_INCLUDE_DIR})
target_link_libraries(isonn_openblas PRIVATE ${OPENBLAS_LIBRARY})
