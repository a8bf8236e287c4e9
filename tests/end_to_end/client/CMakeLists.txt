set(sources ${PROJECT_SOURCE_DIR}/tests/subjects/client)
cordon_subject(client_gtest SOURCES ${sources}/gtest_calls.cpp LIBRARIES cordon::client GTest::gtest_main)
cordon_subject(staged_cases SOURCES ${sources}/staged_cases.cpp LIBRARIES cordon::main)

# For a tree of the test's own: in this one, these cases must not run.
include(${PROJECT_SOURCE_DIR}/tools/package/cordon-add-tests.cmake)
cordon_add_tests(staged_cases TEST_PREFIX staged.)
get_property(discovery_script DIRECTORY PROPERTY TEST_INCLUDE_FILES)
set_property(DIRECTORY PROPERTY TEST_INCLUDE_FILES)

cordon_test(
  client_tests
  SOURCES multi_process_test.cpp staged_test.cpp
  LIBRARIES cordon_end_to_end
  SUBJECTS boost_cases catch2_own client_gtest doctest_cases gtest_faults plain_crash staged_cases)
target_compile_definitions(client_tests PRIVATE CORDON_DISCOVERY_SCRIPT="${discovery_script}")
