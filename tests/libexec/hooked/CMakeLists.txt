pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
pkg_check_modules(check REQUIRED IMPORTED_TARGET check)

cordon_subject(cmocka_cases SOURCES ../../subjects/cmocka/cases.cpp LIBRARIES PkgConfig::cmocka)
cordon_subject(check_cases SOURCES ../../subjects/check/cases.cpp LIBRARIES PkgConfig::check)
set(unity ../../subjects/unity/cases.cpp ../../subjects/unity/unity.cpp)
cordon_subject(unity_cases SOURCES ${unity})
cordon_subject(unity_optimised SOURCES ${unity} OPTIONS -O2 -fno-optimize-sibling-calls -DSMALL_UNITY)

cordon_test(
  libexec_tests
  SOURCES check_test.cpp cmocka_test.cpp unity_test.cpp
  LIBRARIES cordon_end_to_end
  SUBJECTS check_cases cmocka_cases unity_cases unity_optimised)
