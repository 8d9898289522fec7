# The code generator, and the source files that it pastes into firmware.
isonn_add_folders(codegen)

file(GLOB pasted CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     ${PROJECT_SOURCE_DIR}/src/kernels/micro/*.h ${PROJECT_SOURCE_DIR}/src/kernels/cortex_m/*.h
     ${PROJECT_SOURCE_DIR}/src/kernels/audio/*.h)
list(APPEND pasted include/isonn/types.h src/kernels/kernel.h)
foreach(file activation.c activation.h dynamic_range.h fixed_point.c fixed_point.h gate.h
             reciprocal.h rescale.h)
  list(APPEND pasted src/base/${file})
endforeach()
string(REPLACE ";" "," pasted_list "${pasted}")
list(TRANSFORM pasted PREPEND ${PROJECT_SOURCE_DIR}/)

set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded_kernels.c)
add_custom_command(OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DFILES=${pasted_list} -DOUTPUT=${embedded}
          -P ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
  DEPENDS ${pasted} ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
  COMMENT "Embedding the microcontroller kernels" VERBATIM)
target_sources(isonn_objects PRIVATE ${embedded})
