find_package(PkgConfig REQUIRED)
pkg_check_modules(cppunit REQUIRED IMPORTED_TARGET cppunit)

cordon_subject(cppunit_cases SOURCES ../../subjects/cppunit/cases.cpp LIBRARIES PkgConfig::cppunit)
cordon_subject(cppunit_static SOURCES ../../subjects/cppunit/cases.cpp LIBRARIES :libcppunit.a)
add_custom_command(TARGET cppunit_static POST_BUILD COMMAND ${CMAKE_STRIP} -o ${subjects_folder}/cppunit_stripped
                                                            $<TARGET_FILE:cppunit_static>)

cordon_test(
  libexec_tests
  SOURCES cppunit_test.cpp
  LIBRARIES cordon_end_to_end
  SUBJECTS cppunit_cases cppunit_static)
