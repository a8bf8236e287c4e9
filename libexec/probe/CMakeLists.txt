add_executable(cordon-probe main.cpp)
target_link_libraries(cordon-probe PRIVATE cordon-client cordon_warnings)
set_target_properties(cordon-probe PROPERTIES INSTALL_RPATH $ORIGIN/../../lib
                                              RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CORDON_LIBEXEC})
install(TARGETS cordon-probe DESTINATION ${CORDON_LIBEXEC})
