add_executable(cordon-terminal-driver main.cpp)
target_link_libraries(cordon-terminal-driver PRIVATE cordon-terminal cordon_protocol cordon_terminal_headers cordon_warnings
                                                     fmt::fmt PkgConfig::re2)
set_target_properties(cordon-terminal-driver PROPERTIES INSTALL_RPATH $ORIGIN/../../lib
                                                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CORDON_LIBEXEC})
install(TARGETS cordon-terminal-driver DESTINATION ${CORDON_LIBEXEC})
