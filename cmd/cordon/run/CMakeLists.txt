cordon_library(cordon_results run result.cpp)
target_link_libraries(cordon_results PUBLIC cordon_protocol)
