# The report's page, as the bytes of a C array.
set(page ${CMAKE_CURRENT_LIST_DIR}/report.html)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
file(READ ${page} bytes HEX)
string(REGEX REPLACE "(..)" "0x\\1,\n" bytes "${bytes}")
file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/generated/report_page.inc CONTENT "${bytes}")
target_include_directories(isonn_cli_parts PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
