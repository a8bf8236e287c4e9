set(sources ${PROJECT_SOURCE_DIR}/tests/subjects/client)
cordon_subject(client_gtest SOURCES ${sources}/gtest_calls.cpp LIBRARIES cordon::client GTest::gtest_main)

cordon_test(
  client_tests
  SOURCES multi_process_test.cpp
  LIBRARIES cordon_end_to_end
  SUBJECTS client_gtest plain_crash)
