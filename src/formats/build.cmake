# A dropped format loses its row in import.c. The command and the .tflite writer share files with
# two of the readers, so those are still compiled, and left to the linker to discard.
target_sources(isonn_objects PRIVATE ${CMAKE_CURRENT_LIST_DIR}/import.c)
isonn_add_folders(formats/tflite formats/nnpackage)
if(ISONN_ONNX)
  isonn_add_folders(formats/onnx)
endif()
foreach(format TFLITE NNPACKAGE ONNX)
  if(NOT ISONN_${format})
    set_property(SOURCE ${CMAKE_CURRENT_LIST_DIR}/import.c APPEND PROPERTY COMPILE_DEFINITIONS
                 ISN_WITHOUT_${format})
  endif()
endforeach()
