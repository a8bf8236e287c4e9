cordon_test(
  end_to_end_tests
  SOURCES ci_reports_test.cpp faults_test.cpp launch_test.cpp mistakes_test.cpp old_kernel_test.cpp options_test.cpp
          quiet_console_test.cpp scale_test.cpp supervision_test.cpp verdicts_test.cpp
  LIBRARIES cordon_end_to_end
  SUBJECTS core_subjects unity_cases)

cordon_test(
  sanitizers_tests
  SOURCES sanitizers_test.cpp
  LIBRARIES cordon_end_to_end
  SUBJECTS gtest_sanitized sanitized_subjects)

get_property(builds GLOBAL PROPERTY cordon_gtest_builds)
cordon_test(
  sharing_tests
  SOURCES sharing_test.cpp
  LIBRARIES cordon_end_to_end
  SUBJECTS ${builds} boost_cases catch2_own core_subjects doctest_cases)
list(JOIN builds "\",\"" builds)
target_compile_definitions(sharing_tests PRIVATE "CORDON_GTEST_BUILDS=\"${builds}\"")

get_property(rows GLOBAL PROPERTY cordon_gtest_rows)
cordon_test(
  gtest_builds_test
  SOURCES gtest_builds_test.cpp
  LIBRARIES cordon_end_to_end
  SUBJECTS ${rows})
list(JOIN rows "\",\"" rows)
target_compile_definitions(gtest_builds_test PRIVATE "CORDON_GTEST_ROWS=\"${rows}\"")
