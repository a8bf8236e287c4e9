cordon_library(cordon_test_main support main.cpp)
target_link_libraries(cordon_test_main PUBLIC Catch2::Catch2)
