add_subdirectory(preload)
add_subdirectory(frameworks)
add_subdirectory(executor)
add_subdirectory(probe)
add_subdirectory(terminal)

configure_file(run-with-children.gdb ${PROJECT_BINARY_DIR}/${CORDON_LIBEXEC}/run-with-children.gdb COPYONLY)
install(FILES run-with-children.gdb DESTINATION ${CORDON_LIBEXEC})
