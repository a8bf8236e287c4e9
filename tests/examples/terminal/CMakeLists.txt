# cmake -B build && cmake --build build && cordon run build/cordon.toml
cmake_minimum_required(VERSION 3.22)
project(menu LANGUAGES CXX)

find_package(GTest REQUIRED CONFIG)
find_package(cordon REQUIRED CONFIG)

add_executable(menu menu.cpp)
target_compile_options(menu PRIVATE -g -O0)

add_executable(menu_tests menu_test.cpp)
target_compile_definitions(menu_tests PRIVATE MENU_PATH="$<TARGET_FILE:menu>")
target_link_libraries(menu_tests PRIVATE cordon::terminal GTest::gtest_main)
add_dependencies(menu_tests menu)

configure_file(cordon.toml cordon.toml COPYONLY)
