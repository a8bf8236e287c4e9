cmake_minimum_required(VERSION 3.22)
project(staged LANGUAGES CXX)

find_package(cordon REQUIRED)
enable_testing()

add_executable(journal_tests journal_test.cpp)
target_link_libraries(journal_tests PRIVATE cordon::main)
cordon_add_tests(journal_tests)
