cmake_minimum_required(VERSION 3.16)
project(isonn VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Runs neural networks on devices, with the same bits everywhere")

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" is_top_level)
if(is_top_level AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

option(ISONN_CLI "Build the isonn command" ${is_top_level})
option(ISONN_TESTS "Build the tests, which need cmocka" OFF)
option(ISONN_BENCHMARKS "Build the programs under bench/" OFF)
option(ISONN_WERROR "Treat warnings as errors" OFF)
set(ISONN_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

set(CMAKE_INSTALL_LIBDIR lib CACHE STRING "Where libraries are installed, under the prefix")
include(GNUInstallDirs)
include(cmake/compiler.cmake)

if(ISONN_TESTS)
  enable_testing()
endif()

add_subdirectory(src)
if(ISONN_CLI)
  add_subdirectory(cli)
endif()
if(ISONN_TESTS)
  add_subdirectory(tests)
endif()
if(ISONN_BENCHMARKS)
  add_subdirectory(bench)
endif()
