# What find_package(cordon) reads.
include("${CMAKE_CURRENT_LIST_DIR}/cordon-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/cordon-add-tests.cmake")
