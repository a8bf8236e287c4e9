cordon_subject(gtest_polluting SOURCES ${PROJECT_SOURCE_DIR}/tests/subjects/gtest_polluting.cpp LIBRARIES GTest::gtest_main)
cordon_subject(shop_test SOURCES ${PROJECT_SOURCE_DIR}/tests/examples/triage/shop_test.cpp LIBRARIES GTest::gtest_main)

cordon_test(
  history_test
  SOURCES history_test.cpp revisit_test.cpp
  LIBRARIES cordon_end_to_end cordon_history cordon_verdict
  SUBJECTS boost_cases catch2_own doctest_cases gtest_faults gtest_polluting gtest_sanitized gtest_scripted plain_crash
           shop_test staged_cases)
target_compile_definitions(history_test PRIVATE CORDON_FORMAT_1="${CMAKE_CURRENT_SOURCE_DIR}/format_1.sql")
