cordon_subject(gtest_evidence SOURCES ${PROJECT_SOURCE_DIR}/tests/subjects/gtest_evidence.cpp LIBRARIES GTest::gtest_main)

cordon_test(
  sanitizers_tests
  SOURCES children_test.cpp cores_test.cpp deadlocks_test.cpp debuginfod_test.cpp values_test.cpp
  LIBRARIES cordon_end_to_end
  SUBJECTS gtest_evidence plain_crash)
