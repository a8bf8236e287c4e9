cordon_subject(planted_bugs SOURCES ../../subjects/planted_bugs.cpp LIBRARIES GTest::gtest_main)
cordon_subject(planted_bugs_optimised SOURCES ../../subjects/planted_bugs.cpp LIBRARIES GTest::gtest_main OPTIONS -O2)
target_compile_definitions(planted_bugs_optimised PRIVATE SHIFT_LINES)
set_target_properties(planted_bugs_optimised PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

cordon_test(
  controller_tests
  SOURCES aid_trial_test.cpp batch_bisection_test.cpp bucket_ids_test.cpp judge_test.cpp polluter_search_test.cpp
  LIBRARIES cordon_verdict)
cordon_test(triage_tests SOURCES buckets_test.cpp LIBRARIES cordon_end_to_end cordon_verdict
            SUBJECTS planted_bugs planted_bugs_optimised)
