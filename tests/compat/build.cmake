target_link_libraries(test_tflite_c PRIVATE tensorflowlite_c)

# One test of NNAPI takes the shared library, and the other the static one.
add_library(nnapi_model OBJECT compat/nnapi_model.c)
target_link_libraries(nnapi_model PRIVATE test_support)
target_include_directories(nnapi_model PRIVATE ${PROJECT_SOURCE_DIR}/compat/nnapi)
target_link_libraries(test_nnapi_calls PRIVATE nnapi_model neuralnetworks)
target_link_libraries(test_nnapi_operations PRIVATE nnapi_model neuralnetworks_static ${CMAKE_DL_LIBS})
set_target_properties(test_nnapi_operations PROPERTIES ENABLE_EXPORTS ON)
