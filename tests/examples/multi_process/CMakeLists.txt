cmake_minimum_required(VERSION 3.22)
project(multi_process LANGUAGES CXX)

find_package(cordon REQUIRED)

add_executable(doubler doubler.cpp)
target_link_libraries(doubler PRIVATE cordon::client)
configure_file(cordon.toml cordon.toml COPYONLY)
configure_file(asker.sh asker.sh COPYONLY)
