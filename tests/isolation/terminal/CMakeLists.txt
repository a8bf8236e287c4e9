set(sources ${PROJECT_SOURCE_DIR}/tests/subjects/terminal)
cordon_subject(terminal_crash SOURCES ${sources}/crash.cpp)
cordon_subject(terminal_crash_sanitized SOURCES ${sources}/crash.cpp OPTIONS -fsanitize=address)
cordon_subject(gtest_terminal SOURCES ${sources}/gtest_terminal.cpp LIBRARIES cordon::terminal GTest::gtest_main)

cordon_test(
  isolation_tests
  SOURCES harness_test.cpp steps_test.cpp
  LIBRARIES cordon::terminal cordon_end_to_end
  SUBJECTS gtest_terminal terminal_crash terminal_crash_sanitized)
