add_subdirectory(${PROJECT_SOURCE_DIR}/tests/examples/terminal example)

cordon_test(
  terminal_tests
  SOURCES harness_test.cpp steps_test.cpp
  LIBRARIES cordon::terminal cordon_end_to_end)
