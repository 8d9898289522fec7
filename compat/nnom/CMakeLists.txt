# NNoM's interface is compiled by the firmware, with its own settings, so it is installed as source.
set(home ${CMAKE_INSTALL_DATADIR}/isonn/nnom)
set(kernels ${PROJECT_SOURCE_DIR}/src/kernels)
install(DIRECTORY inc port src capture DESTINATION ${home} PATTERN *.in EXCLUDE)
install(DIRECTORY ${kernels}/micro ${kernels}/cortex_m DESTINATION ${home}/inc/kernels)
install(FILES ${kernels}/kernel.h DESTINATION ${home}/inc/kernels)

# The script finds the rest from where it lies, so a prefix may move.
file(RELATIVE_PATH to_sources ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/isonn/nnom)
file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
configure_file(capture/isonn-nnom.in isonn-nnom @ONLY)
install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/isonn-nnom TYPE BIN)
