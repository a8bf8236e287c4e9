set(sources ${PROJECT_SOURCE_DIR}/tests/subjects)
cordon_subject(gtest_aids SOURCES ${sources}/gtest_aids.cpp LIBRARIES GTest::gtest ${CMAKE_DL_LIBS})
foreach(name gtest_identity gtest_whole reaps_children)
  cordon_subject(${name} SOURCES ${sources}/${name}.cpp LIBRARIES GTest::gtest_main)
endforeach()

cordon_test(
  aids_tests
  SOURCES observer_test.cpp second_opinion_test.cpp shared_process_test.cpp
  LIBRARIES cordon_end_to_end
  SUBJECTS gtest_aids gtest_identity gtest_whole reaps_children plain_crash)
