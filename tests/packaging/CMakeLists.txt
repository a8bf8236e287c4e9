add_subdirectory(${PROJECT_SOURCE_DIR}/tests/examples/tour tour)

foreach(form install tarball deb)
  add_test(NAME packaging_${form} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_package ${form} ${PROJECT_BINARY_DIR}
                                          $<TARGET_FILE:settings_tests>)
  # Each of them writes install_manifest.txt in the build folder.
  set_tests_properties(packaging_${form} PROPERTIES TIMEOUT 300 SKIP_RETURN_CODE 77 RESOURCE_LOCK install_manifest)
endforeach()

add_test(NAME packaging_examples COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_examples ${PROJECT_BINARY_DIR})
set_tests_properties(packaging_examples PROPERTIES TIMEOUT 300 RESOURCE_LOCK install_manifest)

# Never built here: it tells the linter how the examples compile.
add_library(client_examples OBJECT EXCLUDE_FROM_ALL ../examples/multi_process/doubler.cpp ../examples/staged/journal_test.cpp)
target_link_libraries(client_examples PRIVATE cordon::client)
add_library(terminal_example OBJECT EXCLUDE_FROM_ALL ../examples/terminal/menu.cpp ../examples/terminal/menu_test.cpp)
target_compile_definitions(terminal_example PRIVATE MENU_PATH="menu")
target_link_libraries(terminal_example PRIVATE cordon::terminal GTest::gtest)
