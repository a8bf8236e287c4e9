file(GLOB sources CONFIGURE_DEPENDS *.cpp)
cordon_library(cordon_isolation isolation ${sources})
target_link_libraries(cordon_isolation PUBLIC cordon_protocol PRIVATE Boost::headers PkgConfig::elfutils)

add_subdirectory(limits)
add_subdirectory(sandbox)
add_subdirectory(stacks)
add_subdirectory(terminal)
add_subdirectory(tracing)
