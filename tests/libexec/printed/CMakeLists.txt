pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
cordon_subject(cmocka_cases SOURCES ../../subjects/console/cmocka_cases.cpp LIBRARIES PkgConfig::cmocka)
cordon_test(libexec_tests SOURCES console_test.cpp tap_test.cpp LIBRARIES cordon_end_to_end cordon_frameworks SUBJECTS cmocka_cases)
