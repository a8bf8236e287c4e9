cordon_library(cordon_tracing isolation/tracing descendants.cpp snapshot.cpp tracee.cpp tracer.cpp)
target_link_libraries(cordon_tracing PUBLIC cordon_isolation cordon_stacks)
