# The isonn command. All but main() is a library, which the tests link too.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
add_library(isonn_cli_parts STATIC ${sources})
target_include_directories(isonn_cli_parts PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(isonn_cli_parts PUBLIC isonn_internal)

add_executable(isonn_cli main.c)
target_link_libraries(isonn_cli PRIVATE isonn_cli_parts)
set_target_properties(isonn_cli PROPERTIES OUTPUT_NAME isonn)
install(TARGETS isonn_cli)

# A folder that needs more than its C files compiled has a build.cmake.
file(GLOB_RECURSE fragments CONFIGURE_DEPENDS build.cmake)
foreach(fragment ${fragments})
  include(${fragment})
endforeach()

# The command prints its own man page and completion scripts, so it must be able to run here.
if(NOT CMAKE_CROSSCOMPILING AND NOT ISONN_SANITIZE)
  function(isonn_install_help file folder)
    add_custom_command(TARGET isonn_cli POST_BUILD COMMAND isonn_cli help ${ARGN} > help/${file})
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/help/${file} DESTINATION ${folder})
  endfunction()
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/help)
  isonn_install_help(isonn.1 ${CMAKE_INSTALL_MANDIR}/man1 --man)
  isonn_install_help(isonn ${CMAKE_INSTALL_DATADIR}/bash-completion/completions --completion bash)
  isonn_install_help(_isonn ${CMAKE_INSTALL_DATADIR}/zsh/site-functions --completion zsh)
  isonn_install_help(isonn.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d --completion fish)
endif()
