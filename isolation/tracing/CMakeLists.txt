file(GLOB sources CONFIGURE_DEPENDS *.cpp)
cordon_library(cordon_tracing isolation/tracing ${sources})
target_link_libraries(cordon_tracing PUBLIC cordon_isolation cordon_stacks)
