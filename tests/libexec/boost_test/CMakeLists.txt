find_package(Boost 1.81 REQUIRED COMPONENTS unit_test_framework CONFIG)

cordon_subject(boost_cases SOURCES ../../subjects/boost_test/cases.cpp LIBRARIES Boost::unit_test_framework)
cordon_subject(boost_static SOURCES ../../subjects/boost_test/cases.cpp LIBRARIES Boost::headers
               OPTIONS -DHEADER_ONLY -g0 -static -s)

cordon_test(
  libexec_tests
  SOURCES boost_test.cpp
  LIBRARIES cordon_end_to_end cordon_frameworks
  SUBJECTS boost_cases boost_static)
