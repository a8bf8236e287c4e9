# That program already has the newest CMake, and most of these subjects.
cordon_test(
  ctest_end_to_end_test
  SOURCES bazel_test.cpp exec_test.cpp runners_test.cpp
  SUBJECTS gtest_scripted plain_crash)
