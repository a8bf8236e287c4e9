cordon_library(cordon_isolation isolation descriptor.cpp)
target_link_libraries(cordon_isolation PUBLIC cordon_protocol PRIVATE PkgConfig::elfutils)

add_subdirectory(stacks)
