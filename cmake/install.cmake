# Installs the libraries, and what find_package() and pkg-config read. The tree may then be moved.
include(CMakePackageConfigHelpers)

install(TARGETS isonn isonn_static EXPORT isonnTargets)
install(DIRECTORY include/isonn TYPE INCLUDE)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/isonn)
install(EXPORT isonnTargets NAMESPACE isonn:: DESTINATION ${package_dir})
write_basic_package_version_file(isonnConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/isonnConfig.cmake ${PROJECT_BINARY_DIR}/isonnConfigVersion.cmake
        DESTINATION ${package_dir})

file(RELATIVE_PATH pc_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" pc_prefix ${pc_prefix})
file(RELATIVE_PATH pc_libdir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/isonn.pc.in isonn.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/isonn.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
