find_package(doctest REQUIRED CONFIG)

# Compiled once, and linked both ways.
add_library(doctest_cases_code OBJECT ../../subjects/doctest/cases.cpp)
target_include_directories(doctest_cases_code PRIVATE ../../subjects)
target_compile_options(doctest_cases_code PRIVATE -g)
target_link_libraries(doctest_cases_code PRIVATE doctest::doctest)
cordon_subject(doctest_cases SOURCES $<TARGET_OBJECTS:doctest_cases_code>)
cordon_subject(doctest_static SOURCES $<TARGET_OBJECTS:doctest_cases_code> OPTIONS -static -s)
cordon_subject(doctest_counted SOURCES $<TARGET_OBJECTS:doctest_cases_code> ../../subjects/counted_new.cpp)

cordon_test(
  libexec_tests
  SOURCES doctest_test.cpp xml_stream_test.cpp
  LIBRARIES cordon_end_to_end cordon_frameworks
  SUBJECTS doctest_cases doctest_counted doctest_static)
