find_package(PkgConfig REQUIRED)
pkg_check_modules(cpputest REQUIRED IMPORTED_TARGET cpputest)

cordon_subject(cpputest_cases SOURCES ../../subjects/cpputest/cases.cpp LIBRARIES CppUTestExt PkgConfig::cpputest)
add_custom_command(TARGET cpputest_cases POST_BUILD COMMAND ${CMAKE_STRIP} -o ${subjects_folder}/cpputest_stripped
                                                            $<TARGET_FILE:cpputest_cases>)

cordon_test(
  libexec_tests
  SOURCES cpputest_test.cpp
  LIBRARIES cordon_end_to_end
  SUBJECTS cpputest_cases)
