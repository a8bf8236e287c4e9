# An ordinary GoogleTest project: nothing in it is there for cordon.
cmake_minimum_required(VERSION 3.22)
project(tour LANGUAGES CXX)

find_package(GTest REQUIRED CONFIG)

add_executable(settings_tests settings.cpp settings_test.cpp)
target_compile_features(settings_tests PRIVATE cxx_std_20)
target_compile_options(settings_tests PRIVATE -g -O0)
target_link_libraries(settings_tests PRIVATE GTest::gtest_main)
