pkg_check_modules(glib REQUIRED IMPORTED_TARGET glib-2.0)
cordon_subject(glib_cases SOURCES ../../subjects/glib/cases.c LIBRARIES PkgConfig::glib)

cordon_test(
  libexec_tests
  SOURCES glib_test.cpp
  LIBRARIES cordon_end_to_end
  SUBJECTS glib_cases)
