# The libraries for pictures and sounds are opened at run time, so building needs only their
# headers. A build without one says so when it is given that kind of file.
function(isonn_optional_header name header)
  find_path(${name}_INCLUDE_DIR ${header})
  if(${name}_INCLUDE_DIR AND ISONN_OPTIONAL_LIBRARIES AND NOT CMAKE_CROSSCOMPILING)
    target_compile_definitions(isonn_cli_parts PUBLIC CLI_HAS_${name})
    target_include_directories(isonn_cli_parts SYSTEM PRIVATE ${${name}_INCLUDE_DIR})
  else()
    message(STATUS "The isonn command is built without ${header}")
  endif()
endfunction()

option(ISONN_OPTIONAL_LIBRARIES "Read pictures and sounds, if their libraries are found" ON)
isonn_optional_header(PNG png.h)
isonn_optional_header(JPEG jpeglib.h)
isonn_optional_header(SNDFILE sndfile.h)
