cordon_subject(sockets SOURCES ../../subjects/sockets.cpp)
cordon_subject(gtest_runaway SOURCES ../../subjects/gtest_runaway.cpp LIBRARIES GTest::gtest_main)
cordon_subject(gtest_runaway_sanitized SOURCES ../../subjects/gtest_runaway.cpp LIBRARIES GTest::gtest_main
               OPTIONS -fsanitize=address)
set_target_properties(gtest_runaway_sanitized PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

cordon_test(
  sandbox_tests
  SOURCES containment_test.cpp cooperation_test.cpp limits_test.cpp refusal_test.cpp site.cpp
  LIBRARIES cordon_end_to_end cordon_sandbox
  SUBJECTS client_gtest core_subjects gtest_runaway gtest_runaway_sanitized sockets staged_cases)
