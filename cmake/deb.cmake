# `cpack`, in the build's folder, makes one .deb of all that is installed.
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The isonn maintainers")
set(CPACK_PACKAGE_DESCRIPTION
    "The library, headers and command for TensorFlow Lite, circle and ONNX models.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(control ${PROJECT_BINARY_DIR}/debian)
file(WRITE ${control}/triggers "activate-noawait ldconfig\n")
file(WRITE ${control}/shlibs "libisonn ${PROJECT_VERSION_MAJOR} isonn (>= ${PROJECT_VERSION})\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${control}/triggers ${control}/shlibs)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
# These are opened at run time, and only when a file or a back end needs them.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "libpng16-16, libjpeg62-turbo | libjpeg-turbo8, libsndfile1, libcjson1, libzip4 | libzip5")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS ocl-icd-libopencl1)

if(CMAKE_CROSSCOMPILING)
  string(REGEX REPLACE "^arm.*" armhf architecture "${CMAKE_SYSTEM_PROCESSOR}")
  string(REPLACE aarch64 arm64 architecture "${architecture}")
  string(REPLACE x86_64 amd64 architecture "${architecture}")
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE ${architecture} CACHE STRING "Debian's name for the target")
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libc6)
else()
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()
# dpkg-shlibdeps does not see this need.
if(ISONN_PACKED_RELOCATIONS)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.36)")
endif()
include(CPack)
