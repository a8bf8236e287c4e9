cordon_library(cordon_suite suite filter.cpp names.cpp past.cpp policy.cpp programs.cpp quantities.cpp shard.cpp)
target_compile_definitions(cordon_suite PRIVATE CORDON_LIBEXEC="${CORDON_LIBEXEC}")
target_link_libraries(cordon_suite PUBLIC cordon_protocol)

add_subdirectory(config)
add_subdirectory(ctest)
