# It holds the harness itself, so it needs no library of cordon's at run time.
add_executable(cordon-terminal-driver main.cpp)
target_link_libraries(cordon-terminal-driver PRIVATE cordon_terminal_harness cordon_terminal_keys cordon_warnings fmt::fmt)
set_target_properties(cordon-terminal-driver PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CORDON_LIBEXEC})
install(TARGETS cordon-terminal-driver DESTINATION ${CORDON_LIBEXEC})
