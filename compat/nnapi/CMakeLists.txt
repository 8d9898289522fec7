# The interface's calls are compiled twice, since only the shared library exports them.
set(calls compilation.c compute.c device.c event.c execution.c finish.c memory.c model.c)
file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.c ops/*.c)
list(REMOVE_ITEM sources ${calls})
add_library(neuralnetworks_objects OBJECT ${sources})
target_include_directories(neuralnetworks_objects PRIVATE . ${PROJECT_SOURCE_DIR}/include)

isonn_add_compat_library(neuralnetworks ${calls} $<TARGET_OBJECTS:neuralnetworks_objects>)
target_include_directories(neuralnetworks INTERFACE .)

# For an app on a system that has a libneuralnetworks.so of its own. It too has isonn inside it.
add_library(neuralnetworks_static STATIC ${calls} $<TARGET_OBJECTS:neuralnetworks_objects>
                                         $<TARGET_OBJECTS:isonn_objects>)
set_target_properties(neuralnetworks_static PROPERTIES OUTPUT_NAME neuralnetworks)
target_compile_definitions(neuralnetworks_static PRIVATE ISNN_STATIC)
target_include_directories(neuralnetworks_static INTERFACE . PRIVATE ${PROJECT_SOURCE_DIR}/include)
find_package(Threads REQUIRED)
target_link_libraries(neuralnetworks_static PRIVATE m Threads::Threads ${CMAKE_DL_LIBS})
install(TARGETS neuralnetworks_static DESTINATION ${CMAKE_INSTALL_LIBDIR}/isonn/compat)
