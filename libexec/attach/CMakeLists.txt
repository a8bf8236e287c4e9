add_executable(cordon-attach main.cpp)
target_link_libraries(cordon-attach PRIVATE cordon_tracing cordon_warnings fmt::fmt)
set_target_properties(cordon-attach PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CORDON_LIBEXEC})
install(TARGETS cordon-attach DESTINATION ${CORDON_LIBEXEC})
