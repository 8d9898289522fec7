add_executable(operator_tables ${CMAKE_CURRENT_LIST_DIR}/operator_tables.c)
target_link_libraries(operator_tables PRIVATE isonn_internal)
