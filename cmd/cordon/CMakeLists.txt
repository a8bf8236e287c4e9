add_subdirectory(suite)
add_subdirectory(run)
add_subdirectory(triage)
add_subdirectory(history)
add_subdirectory(report)
add_subdirectory(triage/factories)
add_subdirectory(cli)

add_executable(cordon main.cpp)
target_link_libraries(cordon PRIVATE cordon_cli cordon_warnings fmt::fmt)
set_target_properties(cordon PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# With all else that `cmake --install` takes.
add_dependencies(cordon cordon-executor cordon-main cordon-probe cordon-terminal-driver)

# cordon writes these itself, so a cross build goes without.
if(NOT CMAKE_CROSSCOMPILING)
  set(kinds bash zsh fish man)
  set(paths bash-completion/completions/cordon zsh/site-functions/_cordon fish/vendor_completions.d/cordon.fish
            man/man1/cordon.1)
  foreach(kind path IN ZIP_LISTS kinds paths)
    get_filename_component(folder share/${path} DIRECTORY)
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
    add_custom_command(TARGET cordon POST_BUILD COMMAND cordon generate ${kind} > ${PROJECT_BINARY_DIR}/share/${path}
                       VERBATIM)
    install(FILES ${PROJECT_BINARY_DIR}/share/${path} DESTINATION ${folder})
  endforeach()
endif()

install(TARGETS cordon EXPORT cordon DESTINATION bin)
