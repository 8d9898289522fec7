# The extension module. It holds the whole library, and the build's python/ folder is importable.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS native/*.c)
Python_add_library(isonn_python MODULE ${sources})
target_link_libraries(isonn_python PRIVATE isonn_static Threads::Threads)
if(NOT APPLE)
  target_link_options(isonn_python PRIVATE -Wl,--exclude-libs,ALL)
endif()
set(package ${CMAKE_CURRENT_BINARY_DIR}/isonn)
set_target_properties(isonn_python PROPERTIES OUTPUT_NAME _native
                                              LIBRARY_OUTPUT_DIRECTORY ${package})

# The buffer protocol joined the stable ABI in 3.11. Free-threaded builds have no stable ABI.
if(Python_VERSION VERSION_GREATER_EQUAL 3.11 AND NOT Python_SOABI MATCHES "^cpython-[0-9]+t")
  target_compile_definitions(isonn_python PRIVATE Py_LIMITED_API=0x030B0000)
  set_target_properties(isonn_python PROPERTIES SUFFIX .abi3.so)
endif()

if(SKBUILD)
  install(TARGETS isonn_python LIBRARY DESTINATION isonn COMPONENT python)
  install(TARGETS isonn_cli RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
else()
  file(MAKE_DIRECTORY ${package})
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} isonn/*.py)
  foreach(module ${modules})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${CMAKE_CURRENT_BINARY_DIR}/${module}
         SYMBOLIC)
  endforeach()
endif()
