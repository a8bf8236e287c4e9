find_package(doctest REQUIRED CONFIG)

set(sources ${PROJECT_SOURCE_DIR}/tests/subjects/ctest)
cordon_subject(ctest_gtest SOURCES ${sources}/gtest_cases.cpp LIBRARIES GTest::gtest_main)
cordon_subject(ctest_catch2 SOURCES ${sources}/catch2_cases.cpp LIBRARIES cordon_test_main)
cordon_subject(ctest_doctest SOURCES ${sources}/doctest_cases.cpp LIBRARIES doctest::doctest)

cordon_test(
  ctest_end_to_end_test
  SOURCES flags_test.cpp frameworks_test.cpp project.cpp properties_test.cpp test_launcher_test.cpp
  LIBRARIES cordon_end_to_end PkgConfig::re2
  SUBJECTS boost_cases ctest_gtest ctest_catch2 ctest_doctest)
target_compile_definitions(ctest_end_to_end_test PRIVATE CATCH2_MODULES="${Catch2_DIR}" DOCTEST_MODULES="${doctest_DIR}")

set(CORDON_NEW_CMAKE_PREFIX "" CACHE PATH "An installation of CMake 4.4 or later, for the tests tagged [new-cmake]")
target_sources(ctest_end_to_end_test PRIVATE new_cmake_test.cpp)
target_compile_definitions(ctest_end_to_end_test PRIVATE CORDON_NEW_CMAKE="${CORDON_NEW_CMAKE_PREFIX}/bin/cmake"
                                                         CORDON_HAS_NEW_CMAKE=$<BOOL:${CORDON_NEW_CMAKE_PREFIX}>)
