cordon_test(
  end_to_end_tests
  SOURCES launch_test.cpp options_test.cpp scale_test.cpp supervision_test.cpp verdicts_test.cpp
  LIBRARIES cordon_end_to_end
  SUBJECTS core_subjects)
