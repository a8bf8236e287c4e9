cordon_library(cordon_limits isolation/limits cgroup.cpp tree_usage.cpp)
target_link_libraries(cordon_limits PUBLIC cordon_isolation)
