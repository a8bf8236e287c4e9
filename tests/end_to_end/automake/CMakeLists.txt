cordon_test(
  ctest_end_to_end_test
  SOURCES automake_test.cpp
  LIBRARIES cordon_end_to_end
  SUBJECTS ctest_gtest)
target_compile_definitions(ctest_end_to_end_test PRIVATE CORDON_AUTOMAKE_PROJECT="${PROJECT_SOURCE_DIR}/tests/subjects/automake")
