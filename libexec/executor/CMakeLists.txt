file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
cordon_library(cordon_executor executor ${sources})
target_link_libraries(cordon_executor PUBLIC cordon_frameworks cordon_inputs cordon_journal cordon_limits cordon_sandbox cordon_tracing
                      PRIVATE PkgConfig::re2)

add_executable(cordon-executor main.cpp)
target_link_libraries(cordon-executor PRIVATE cordon_executor cordon_warnings fmt::fmt)
set_target_properties(cordon-executor PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CORDON_LIBEXEC})
add_dependencies(cordon-executor cordon-preload)
install(TARGETS cordon-executor DESTINATION ${CORDON_LIBEXEC})
